#include "providers/worker/stepping/debugger.h"

#include <algorithm>

#include "core/base/text.h"
#include "providers/worker/stepping/fault.h"

namespace onnxscope {
namespace {

using Reason = StepState::Reason;
using Kind = StepCommand::Kind;

constexpr int64_t replayShare = 4;  // A replay gets a quarter of the budget.

void stepTo(Interpreter& interpreter, int64_t position) {
  while (interpreter.position() < position && interpreter.canStep()) interpreter.step();
}

}  // namespace

Debugger::Debugger(Program program, int64_t budget)
    : program_(std::move(program)), budget_(budget - budget / replayShare) {
  interpreter_.emplace(program_, budget_);
}

void Debugger::seek(int64_t position) {
  if (position == interpreter_->position()) return;
  if (position < interpreter_->position()) {
    if (!interpreter_->rewind(position)) interpreter_.emplace(program_, budget_);
    reportedDone_.reset();
  }
  stepTo(*interpreter_, position);
  reason_ = Reason::Stepped;
}

void Debugger::advance(const StepCommand& command) {
  Interpreter& interpreter = *interpreter_;
  if (command.dropsValues) interpreter.values().trimTo(0);
  const int64_t bytesAtStart = interpreter.values().bytes();
  // It may pause only at this depth or above.
  auto deepest = static_cast<int64_t>(interpreter.depth()) - (command.kind == Kind::Out ? 1 : 0);
  while (interpreter.canStep()) {
    interpreter.step();
    const auto depth = static_cast<int64_t>(interpreter.depth());
    deepest = std::min(deepest, depth);
    const bool arrived = command.kind == Kind::Into || (command.kind != Kind::Continue && depth <= deepest);
    std::optional<Reason> pause = alarm(command);
    if (!pause && arrived && !command.skip.contains(interpreter.next())) pause = Reason::Stepped;
    const bool isFull = command.mostBytes > 0 && interpreter.values().bytes() - bytesAtStart >= command.mostBytes;
    if (!pause && isFull && depth == 0) pause = Reason::Stepped;
    if (!pause) continue;
    reason_ = *pause;
    return;
  }
  reason_ = Reason::Stepped;
}

std::optional<Reason> Debugger::alarm(const StepCommand& command) {
  if (command.breakOnNonFinite && interpreter_->justMadeNonFinite()) return Reason::NonFinite;
  for (const NodeId id : interpreter_->justDone()) {
    const Node& node = program_.model->node(id);
    for (const ValueId output : node.outputs) {
      const auto expected = command.expectedShapes.find(output);
      if (!output || expected == command.expectedShapes.end()) continue;
      const Observation& seen = interpreter_->values().observation(output);
      if (seen.kind == Datum::Kind::Tensor && seen.dims != expected->second) return Reason::ShapeDiffers;
    }
  }
  if (std::ranges::count(interpreter_->justDone(), command.until) > 0) return Reason::Stepped;
  if (command.breakpoints.contains(interpreter_->next())) return Reason::Breakpoint;
  return {};
}

StateChange Debugger::takeChange() {
  Interpreter& interpreter = *interpreter_;
  const std::vector<NodeId>& done = interpreter.done();
  StateChange change{{.reason = reason_,
                      .next = interpreter.next(),
                      .last = interpreter.last(),
                      .frames = interpreter.frames(),
                      .done = {done.begin() + reportedDone_.value_or(0), done.end()},
                      .observed = interpreter.values().takeObservations(),
                      .failure = interpreter.failure()},
                     !reportedDone_,
                     interpreter.position()};
  if (!interpreter.next() && reason_ == Reason::Stepped) change.state.reason = Reason::Finished;
  if (interpreter.failure()) change.state.reason = Reason::Failed;
  reportedDone_ = done.size();
  return change;
}

Result<Datum> Debugger::value(ValueId id) {
  if (!id) return fail("The model has no such value.");
  if (const StepValue* kept = interpreter_->values().find(id)) return kept->datum();
  const Value& value = program_.model->value(id);
  if (value.weight && !program_.feeds.contains(value.name)) return value.weight->read();
  if (interpreter_->values().writtenAt(id) < 0) return fail("{} has not been computed yet.", value.name);
  return recompute(id);
}

Result<Datum> Debugger::recompute(ValueId id) {
  const int64_t written = interpreter_->values().writtenAt(id);
  const auto found = [&] { return replay_->values().writtenAt(id) == written ? replay_->values().find(id) : nullptr; };
  if (!replay_ || (replay_->position() > written && !found())) replay_.emplace(program_, budget_ / (replayShare - 1));
  stepTo(*replay_, written);
  if (const StepValue* again = found()) return again->datum();
  return fail("{} was dropped to save memory, and the run did not repeat itself.", program_.model->value(id).name);
}

Result<NamedData> Debugger::outputs() {
  if (interpreter_->next() || interpreter_->failure()) return fail("The run has not finished.");
  NamedData outputs;
  for (const ValueId id : program_.model->mainGraph().outputs) {
    Result<Datum> datum = value(id);
    if (!datum) return fail(datum.error());
    outputs[program_.model->value(id).name] = *std::move(datum);
  }
  return outputs;
}

Result<std::vector<Datum>> Debugger::tryNode(NodeId id, const std::vector<Datum>& inputs) try {
  if (!id) return fail("The model has no such node.");
  const Node& node = program_.model->node(id);
  if (!node.subgraphs().empty()) return fail("A node with a subgraph cannot be tried alone.");
  if (inputs.size() != node.inputs.size()) return fail("The node takes {}.", counted(node.inputs.size(), "input"));
  std::vector<Datum> outputs;
  for (const StepValue& output : interpreter_->compute(id, {inputs.begin(), inputs.end()}))
    outputs.push_back(output.datum());
  return outputs;
} catch (const Fault& fault) {
  return fail("{}", fault.message);
}

}  // namespace onnxscope
