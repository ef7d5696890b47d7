#include <algorithm>

#include "app/services/compare/sides.h"

namespace onnxscope {
namespace {

bool isWorse(const Difference& a, const Difference& b) {
  return std::tuple(!a.mismatch.empty(), !a.agrees(), a.worstRelative) >
         std::tuple(!b.mismatch.empty(), !b.agrees(), b.worstRelative);
}

bool isIdentical(const Difference& difference) { return difference.agrees() && difference.worstRelative == 0; }

class Tracer {
 public:
  Tracer(const Sides& sides, const Experiment& experiment)
      : sides_(sides),
        model_(sides.model()),
        experiment_(experiment),
        quiet_(experiment.quiet()),
        readsLeft_(model_.valueSlots()),
        isSame_(model_.valueSlots()) {}

  std::vector<NodeDifference> trace() {
    const std::vector<NodeId>& order = sides_.actual->state().done;
    for (const NodeId id : order)
      for (const ValueId input : model_.node(id).inputs)
        if (input) ++readsLeft_[input.index];
    std::vector<NodeDifference> nodes;
    for (size_t i = 0; i < order.size(); ++i) {
      experiment_.report("Comparing nodes", static_cast<double>(i) / static_cast<double>(order.size()));
      const Node& node = model_.node(order[i]);
      if (std::optional<NodeDifference> difference = compare(node)) nodes.push_back(std::move(*difference));
      for (const ValueId input : node.inputs)
        if (input && --readsLeft_[input.index] == 0) held_.erase(input);
    }
    return nodes;
  }

 private:
  std::optional<NodeDifference> compare(const Node& node) {
    std::optional<NodeDifference> worst;
    std::vector<std::optional<Datum>> expected(node.outputs.size());
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
      const ValueId output = node.outputs[slot];
      if (!output || !(expected[slot] = sides_.steppedReference(output, quiet_))) continue;
      if (readsLeft_[output.index] > 0) held_[output] = *expected[slot];
      const std::optional<Datum> got = sides_.steppedActual(output, quiet_);
      if (!got) continue;
      Difference difference = sides_.differenceAt(output, {*expected[slot], *got});
      isSame_[output.index] = isIdentical(difference);
      if (!worst || isWorse(difference, worst->total)) worst = {node.id, output, std::move(difference)};
    }
    if (!worst) return worst;
    const bool hadSameInputs = isSame(node.inputs) && isSame(model_.captures(node.id));
    worst->own = hadSameInputs || isIdentical(worst->total) ? worst->total : ownDifference(node, std::move(expected));
    return worst;
  }

  // Weights are part of the node: one that differs between two models is the node's own error.
  bool isSame(std::span<const ValueId> values) const {
    return std::ranges::all_of(values, [&](ValueId id) {
      if (!id || isSame_[id.index] || model_.value(id).weight) return true;
      return model_.isGraphInput(id) && model_.value(id).graph == model_.mainGraph().id && sides_.counterpart(id);
    });
  }

  std::optional<std::vector<Datum>> referenceInputs(const Node& node) const {
    std::vector<Datum> inputs;
    for (const ValueId id : node.inputs) {
      const auto held = held_.find(id);
      std::optional<Datum> input = Datum();
      if (held != held_.end())
        input = held->second;
      else if (id)
        input = model_.storedData(id) ? sides_.steppedActual(id, quiet_) : sides_.steppedReference(id, quiet_);
      if (!input) return std::nullopt;
      inputs.push_back(std::move(*input));
    }
    return inputs;
  }

  std::optional<Difference> ownDifference(const Node& node, std::vector<std::optional<Datum>> expected) const {
    if (sides_.isSaved() || !node.subgraphs().empty()) return std::nullopt;
    const auto inputs = referenceInputs(node);
    const auto got = inputs ? Experiment::optional(sides_.actual->tryNode(node.id, *inputs, quiet_)) : std::nullopt;
    if (!got) return std::nullopt;
    // In a loop, the latest inputs need not be those that gave the latest outputs.
    if (node.graph != model_.mainGraph().id && !sides_.hasTwoModels()) {
      const auto again = Experiment::optional(sides_.reference->tryNode(node.id, *inputs, quiet_));
      if (!again) return std::nullopt;
      expected.assign(again->begin(), again->end());
    }
    std::optional<Difference> worst;
    for (size_t slot = 0; slot < std::min(expected.size(), got->size()); ++slot) {
      if (!expected[slot]) continue;
      Difference difference = sides_.differenceAt(node.output(slot), {*expected[slot], (*got)[slot]});
      if (!worst || isWorse(difference, *worst)) worst = std::move(difference);
    }
    return worst;
  }

  const Sides& sides_;
  const Model& model_;
  const Experiment& experiment_;
  Progress quiet_;
  // The reference's values stay here until their last reader, since its stepper may have dropped them.
  std::map<ValueId, Datum> held_;
  std::vector<int> readsLeft_;
  std::vector<bool> isSame_;
};

}  // namespace

std::vector<NodeDifference> traceNodes(const Sides& sides, const Experiment& experiment) {
  return Tracer(sides, experiment).trace();
}

}  // namespace onnxscope
