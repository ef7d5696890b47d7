#include "providers/eigen/program.h"

#include <algorithm>
#include <unordered_set>

#include "providers/api/references.h"
#include "providers/api/run.h"

namespace onnxscope::eigen {
namespace {

// Walks backwards, so that the first sight of a value is its last use.
std::vector<Step> stepsOf(const Model& model, const Graph& graph) {
  const std::span<const NodeId> order = model.sortedNodes(graph.id);
  std::vector<Step> steps(order.size());
  std::unordered_set<ValueId> readLater(graph.outputs.begin(), graph.outputs.end());
  for (size_t i = order.size(); i-- > 0;) {
    Step& step = steps[i];
    const Node& node = model.node(order[i]);
    const auto release = [&](ValueId id) {
      const bool last = id && model.value(id).graph == graph.id && readLater.insert(id).second;
      if (last) step.released.push_back(id);
      return last;
    };
    step.node = &node;
    step.hasReferences = hasReferences(node);
    std::ranges::for_each(node.outputs, release);
    std::ranges::for_each(model.captures(node.id), release);
    step.takesInput.resize(node.inputs.size());
    for (size_t slot = node.inputs.size(); slot-- > 0;) step.takesInput[slot] = release(node.inputs[slot]);
  }
  return steps;
}

}  // namespace

Plan& Program::plan(GraphId id) {
  if (const auto found = plans_.find(id); found != plans_.end()) return found->second;
  values_.resize(model_.valueSlots());
  const Graph& graph = model_.graph(id);
  Plan plan{stepsOf(model_, graph)};
  for (const ValueId weight : graph.initializers) {
    if (model_.uses(weight).empty() && !model_.isGraphOutput(weight)) continue;
    Result<Tensor> tensor = model_.value(weight).weight->read();
    if (!tensor) {
      throw RunFailure{.stage = RunFailure::Stage::Load,
                       .message = fmt::format("The weight \"{}\" cannot be read: {}", model_.value(weight).name,
                                              tensor.error().message),
                       .value = weight};
    }
    plan.weights.emplace_back(weight, std::move(*tensor));
  }
  return plans_[id] = std::move(plan);
}

void Program::reset() {
  for (std::optional<Datum>& value : values_) value.reset();
  for (auto& [id, plan] : plans_) {
    plan.running = false;
    for (Step& step : plan.steps) step.visits = 0;
  }
}

}  // namespace onnxscope::eigen
