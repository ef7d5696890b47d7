#include <algorithm>

#include "app/services/compare/sides.h"

namespace onnxscope {
namespace {

bool isWorse(const Difference& a, const Difference& b) {
  return std::tuple(!a.mismatch.empty(), !a.agrees(), a.worstRelative) >
         std::tuple(!b.mismatch.empty(), !b.agrees(), b.worstRelative);
}

bool isIdentical(const Difference& difference) { return difference.agrees() && difference.worstRelative == 0; }

std::optional<NodeDifference> worstOutputOf(const Node& node, const ValueDifferences& differences) {
  std::optional<NodeDifference> worst;
  for (const ValueId output : node.outputs) {
    if (!output) continue;
    const std::optional<Difference>& difference = differences[output.index];
    if (difference && (!worst || isWorse(*difference, worst->total))) worst = {node.id, output, *difference};
  }
  return worst;
}

// Weights are part of the node: one that differs between two models is the node's own error.
bool hadSameInputs(const Sides& sides, NodeId node, const ValueDifferences& differences) {
  const Model& model = sides.model();
  const auto isSame = [&](ValueId id) {
    if (!id || model.value(id).weight) return true;
    if (const std::optional<Difference>& difference = differences[id.index]) return isIdentical(*difference);
    return model.isGraphInput(id) && model.value(id).graph == model.mainGraph().id && sides.counterpart(id);
  };
  return std::ranges::all_of(model.node(node).inputs, isSame) && std::ranges::all_of(model.captures(node), isSame);
}

// Runs nodes of the model on the reference's inputs, to tell the error that a node makes from what it inherits.
class OwnErrorFinder {
 public:
  OwnErrorFinder(const Sides& sides, const Experiment& experiment)
      : sides_(sides),
        model_(sides.model()),
        experiment_(experiment),
        quiet_(experiment.quiet()),
        readsLeft_(model_.valueSlots()) {}

  // The nodes are in the order of the run.
  void fillIn(std::span<NodeDifference* const> wanted) {
    for (const NodeDifference* each : wanted)
      for (const ValueId input : model_.node(each->node).inputs)
        if (input) ++readsLeft_[input.index];
    size_t next = 0;
    for (const NodeId id : sides_.actual->state().done) {
      if (next == wanted.size()) break;
      const Node& node = model_.node(id);
      const bool isWanted = wanted[next]->node == id;
      std::vector<std::optional<Datum>> expected = referenceOutputs(node, isWanted);
      if (!isWanted) continue;
      experiment_.report("Finding each node's own error",
                         static_cast<double>(next) / static_cast<double>(wanted.size()));
      wanted[next++]->own = ownDifference(node, std::move(expected));
      for (const ValueId input : node.inputs)
        if (input && --readsLeft_[input.index] == 0) held_.erase(input);
    }
  }

 private:
  // By slot: all of them, or only those that a wanted node reads.
  std::vector<std::optional<Datum>> referenceOutputs(const Node& node, bool all) {
    std::vector<std::optional<Datum>> outputs;
    for (const ValueId id : node.outputs) {
      const bool isRead = id && readsLeft_[id.index] > 0;
      std::optional<Datum>& output = outputs.emplace_back();
      if (id && (all || isRead)) output = sides_.steppedReference(id, quiet_);
      if (output && isRead) held_[id] = *output;
    }
    return outputs;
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
};

}  // namespace

std::vector<NodeDifference> compareSteppedNodes(const Sides& sides, const ValueDifferences& differences,
                                                const Experiment& experiment, bool everyOwnError) {
  const Model& model = sides.model();
  std::vector<NodeDifference> nodes;
  for (const NodeId id : sides.actual->state().done)
    if (auto worst = worstOutputOf(model.node(id), differences)) nodes.push_back(std::move(*worst));

  std::vector<NodeDifference*> toRunAgain;
  for (NodeDifference& node : nodes) {
    const bool canRunAgain = !sides.isSaved() && model.node(node.node).subgraphs().empty();
    if (isIdentical(node.total) || hadSameInputs(sides, node.node, differences)) {
      node.own = node.total;
    } else if (canRunAgain && (everyOwnError || !node.total.agrees())) {
      toRunAgain.push_back(&node);
    }
  }
  OwnErrorFinder(sides, experiment).fillIn(toRunAgain);
  return nodes;
}

}  // namespace onnxscope
