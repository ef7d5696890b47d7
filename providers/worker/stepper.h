#pragma once

#include "core/tensor/difference.h"
#include "providers/api/step.h"
#include "providers/worker/worker.h"

namespace onnxscope {

// A value of each of two steppers, and what differenceBetween needs to compare them.
struct ComparedValues {
  ValueId actual;
  ValueId reference;
  double tolerance = 0;
  double leastScale = 0;
};

// Runs a model node by node in the worker and keeps the values there. Random operators are seeded, so a value that
// was dropped to stay within the budget, or lost with the process, is computed again when asked for.
class Stepper {
 public:
  static constexpr int64_t defaultBudget = int64_t{2} << 30;

  // Paused before the first node. `worker` must outlive it, and may serve other steppers and runs meanwhile.
  Stepper(Worker& worker, ModelPtr model, NamedData feeds, ProviderConfig config, int64_t budget = defaultBudget);
  ~Stepper();

  Result<> advance(const StepCommand& command, const Progress& progress = {});
  const StepState& state() const;

  // A feed, a weight, or what a node that has run gave most recently.
  Result<Datum> value(ValueId id, const Progress& progress = {});
  // The graph outputs, once finished.
  Result<NamedData> outputs(const Progress& progress = {});
  // Runs one node on other inputs, one for each slot, and changes nothing. Not for nodes with subgraphs.
  Result<std::vector<Datum>> tryNode(NodeId node, const std::vector<Datum>& inputs, const Progress& progress = {});
  // How its values differ from those of a stepper of the same worker; nothing for a pair of which one is missing. If
  // the two share a process, no value leaves it.
  Result<std::vector<std::optional<Difference>>> differencesFrom(Stepper& reference,
                                                                 std::span<const ComparedValues> values,
                                                                 const Progress& progress = {});

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace onnxscope
