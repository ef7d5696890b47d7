#include "core/layout/folding.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/cancelling.h"
#include "core/ops/ops.h"

namespace onnxscope::layout {
namespace {

// Enough for the pads of a tensor of any usual rank, and too little for a mask or a table.
constexpr int64_t mostSizeElements = 32;

bool isSmall(const Dims& dims) {
  return dims.size() <= 2 && elementCount(dims).value_or(mostSizeElements + 1) <= mostSizeElements;
}

class Folder {
 public:
  Folder(const Model& model, const Shapes& shapes) : model_(model), shapes_(shapes), small_(model.valueSlots()) {
    folding_.nodes.resize(model.nodeSlots());
    folding_.values.resize(model.valueSlots());
    folding_.hosts.resize(model.nodeSlots());
  }

  Folding run(const Progress& progress) {
    std::vector<GraphId> outerFirst(model_.functions().begin(), model_.functions().end());
    outerFirst.push_back(model_.mainGraph().id);
    for (size_t next = 0; next < outerFirst.size(); ++next) {
      const GraphId graph = outerFirst[next];
      for (const ValueId value : model_.graph(graph).initializers) markConstant(value);
      for (const NodeId node : model_.sortedNodes(graph)) {
        throwIfCancelled(progress);
        classify(model_.node(node));
        for (const GraphId body : model_.node(node).subgraphs()) outerFirst.push_back(body);
      }
      findHosts(graph);
    }
    return std::move(folding_);
  }

 private:
  void markConstant(ValueId value) {
    const WeightPtr weight = model_.storedData(value);
    folding_.values[value.index] = Fold::Constant;
    small_[value.index] = !weight || isSmall(weight->dims());
  }

  template <class Test>
  bool allInputs(const Node& node, Test test) const {
    return node.input(0) &&
           std::all_of(node.inputs.begin(), node.inputs.end(), [&](ValueId value) { return !value || test(value); });
  }

  bool staysSmall(const Node& node) const {
    return std::all_of(node.outputs.begin(), node.outputs.end(), [&](ValueId value) {
      if (!value) return true;
      if (const auto dims = shapes_.of(value).dims()) return isSmall(*dims);
      // Past a fault sizes are unknown, and the operator has to tell.
      return !ops::has(node, ops::Grows);
    });
  }

  Fold kindOf(const Node& node) const {
    if (ops::has(node, ops::ReadsOnlyShape)) return Fold::FromSizes;
    if (node.is("Identity") && node.input(0)) return folding_.of(node.input(0));
    const ops::Category category = ops::describe(node).category;
    const bool isArithmetic = category == ops::Category::Arithmetic || category == ops::Category::Indexing ||
                              category == ops::Category::Layout || category == ops::Category::Reduction;
    if (!isArithmetic) return Fold::None;
    if (allInputs(node, [&](ValueId value) { return small_[value.index]; }) && staysSmall(node)) return Fold::FromSizes;
    const bool prepares = ops::has(node, ops::Rearranges | ops::Casts | ops::Quantizes);
    const bool onWeights = allInputs(node, [&](ValueId value) {
      return folding_.of(value) == Fold::Constant || folding_.of(value) == Fold::FromWeights;
    });
    return prepares && onWeights ? Fold::FromWeights : Fold::None;
  }

  void classify(const Node& node) {
    if (node.is("Constant") && node.output(0)) {
      markConstant(node.output(0));
      folding_.nodes[node.id.index] = Fold::Constant;
      return;
    }
    const Fold kind = kindOf(node);
    if (kind == Fold::None) return;
    folding_.nodes[node.id.index] = kind;
    for (const ValueId value : node.outputs) {
      if (!value) continue;
      folding_.values[value.index] = kind;
      small_[value.index] = kind == Fold::FromSizes || (kind == Fold::Constant && small_[node.input(0).index]);
    }
  }

  NodeId hostOf(const Node& node) const {
    NodeId host;
    for (const ValueId value : node.outputs) {
      if (!value) continue;
      if (model_.isGraphOutput(value)) return {};
      for (const Use use : model_.uses(value)) {
        if (host) break;
        if (const NodeId reader = ancestorIn(model_, use.node, node.graph)) host = folding_.hosts[reader.index];
      }
    }
    return host;
  }

  void findHosts(GraphId graph) {
    const auto nodes = model_.sortedNodes(graph);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      const NodeId host = folding_.of(*node) == Fold::None ? NodeId{} : hostOf(model_.node(*node));
      folding_.hosts[node->index] = host ? host : *node;
      if (!host) folding_.nodes[node->index] = Fold::None;
    }
  }

  const Model& model_;
  const Shapes& shapes_;
  std::vector<bool> small_;  // By value: a small constant, or shape arithmetic.
  Folding folding_;
};

}  // namespace

Folding findFolding(const Model& model, const Shapes& shapes, const Progress& progress) {
  return Folder(model, shapes).run(progress);
}

std::vector<NodeId> foldedBehind(const Model& model, const Folding& folding, ValueId value, GraphId graph) {
  std::vector<NodeId> found;
  std::unordered_set<NodeId> seen;
  const auto follow = [&](ValueId operand) {
    const NodeId node = model.producer(operand);
    if (node && model.node(node).graph == graph && folding.isComputed(node) && seen.insert(node).second) {
      found.push_back(node);
    }
  };
  follow(value);
  for (size_t next = 0; next < found.size(); ++next) forEachOperand(model, found[next], follow);
  return found;
}

NodeId ancestorIn(const Model& model, NodeId node, GraphId graph) {
  while (node && model.node(node).graph != graph) node = model.graph(model.node(node).graph).owner;
  return node;
}

}  // namespace onnxscope::layout
