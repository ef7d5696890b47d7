#pragma once

#include "providers/worker/stepping/interpreter.h"

namespace onnxscope {

struct StateChange {
  StepState state;
  bool complete = false;  // Otherwise `done` and `observed` hold only what is new.
  int64_t position = 0;
};

// The worker's side of a Stepper: commands and breakpoints, going back, and computing dropped values again.
class Debugger {
 public:
  Debugger(Program program, int64_t budget);
  Debugger(const Debugger&) = delete;

  void seek(int64_t position);
  void advance(const StepCommand& command);
  StateChange takeChange();

  Result<Datum> value(ValueId id);
  Result<NamedData> outputs();
  Result<std::vector<Datum>> tryNode(NodeId id, const std::vector<Datum>& inputs);

 private:
  std::optional<StepState::Reason> alarm(const StepCommand& command);
  Result<Datum> recompute(ValueId id);

  Program program_;
  int64_t budget_;
  std::optional<Interpreter> interpreter_;
  std::optional<Interpreter> replay_;  // Kept, so that asking for dropped values in order takes one pass.
  StepState::Reason reason_ = StepState::Reason::Stepped;
  std::optional<size_t> reportedDone_;
};

}  // namespace onnxscope
