// Exporters compute each Reshape's target afresh, from the shapes of whatever tensors are at hand. Inference knows
// every one of those sizes as an expression, so this walks the nodes that need sizes and supplies them anew.
#include "core/passes/simplify/rules.h"
#include "core/passes/simplify/sizes/views.h"

namespace onnxscope::rewrite {
namespace {

class SizePass {
 public:
  SizePass(Rewriter& rewriter, const Shapes& shapes, Tally& tally, const Progress& progress)
      : rewriter_(rewriter), writer_(rewriter, shapes), tally_(tally), progress_(progress) {}

  void run() {
    const int firstAdded = rewriter_.nodeSlots();
    const std::vector<NodeId> nodes = rewritableNodes(rewriter_);
    if (!areInOrder(nodes)) return;
    std::vector<ValueId> read;
    for (const NodeId id : nodes) std::ranges::copy(rewriter_.node(id).inputs, std::back_inserter(read));
    visitGraph(rewriter_.base().mainGraph().id);
    // Only now, since the writer may come back to a value that has lost its readers.
    for (const ValueId value : read) rewriter_.prune(value);
    for (const NodeId id : nodes) rewriter_.prune(rewriter_.node(id).output(0));
    for (NodeId id{firstAdded}; id.index < rewriter_.nodeSlots(); ++id.index)
      rewriter_.prune(rewriter_.node(id).output(0));
  }

 private:
  // A rule may have made a node read a later one. The next round starts with them sorted.
  bool areInOrder(const std::vector<NodeId>& nodes) const {
    std::vector<bool> isEarlier(rewriter_.nodeSlots());
    for (const NodeId id : nodes) {
      for (const ValueId input : rewriter_.node(id).inputs) {
        const Node* source = rewriter_.producer(input);
        if (source && !isEarlier[source->id.index] && !source->is("Constant")) return false;
      }
      isEarlier[id.index] = true;
    }
    return true;
  }

  void visitGraph(GraphId graph) {
    for (const NodeId id : rewriter_.nodesOf(graph)) {
      if (progress_.cancelled()) return;
      if (rewriter_.contains(id) && !onlyComputesSizes(rewriter_.node(id))) visit(id);
    }
  }

  // Such a node stays only if the writer finds it the best way to supply a later one.
  bool onlyComputesSizes(const Node& node) const {
    return node.outputs.size() == 1 && node.subgraphs().empty() && !rewriter_.isOutput(node.output(0)) &&
           computedSizesIn(rewriter_, node.output(0));
  }

  void visit(NodeId id) {
    const Node node = rewriter_.node(id);
    if (replaceView(node)) return;
    supplySizes(node);
    for (const GraphId subgraph : node.domain.empty() ? node.subgraphs() : std::vector<GraphId>()) {
      writer_.enterGraph();
      for (const ValueId input : rewriter_.base().graph(subgraph).inputs) writer_.noteAvailable(input);
      visitGraph(subgraph);
      writer_.leaveGraph();
    }
    for (const ValueId output : node.outputs)
      if (output) offer(output);
  }

  bool replaceView(const Node& node) {
    // One that reads sizes is arithmetic itself.
    if (rewriter_.shape(node.input(0)).elements && !rewriter_.constant(node.input(0))) return false;
    const std::optional<ViewRewrite> found = isView(rewriter_, node) ? simplerView(rewriter_, writer_, node)
                                             : node.is("Expand")     ? simplerExpand(rewriter_, writer_, node)
                                                                     : std::nullopt;
    if (!found) return false;
    // Without its inputs, so that nothing is pruned yet.
    rewriter_.setInputs(node.id, {});
    rewriter_.replace(node.output(0), found->replacement);
    rewriter_.removeNode(node.id);
    ++tally_.applied[found->title];
    offer(found->replacement);
    return true;
  }

  void supplySizes(const Node& node) {
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
      const ValueId better = writer_.supply(node.inputs[slot], node);
      if (better == node.inputs[slot]) continue;
      rewriter_.setInput({node.id, slot}, better);
      rewriter_.editor().noteSuccessor(node.inputs[slot], better);
      ++tally_.applied["Compute each size once"];
    }
  }

  // A view that only other views read is about to go, and reading a size from it would keep it.
  void offer(ValueId value) {
    const Node* source = rewriter_.producer(value);
    const std::span<const Use> readers = rewriter_.uses(value);
    const bool isLink = source && isView(rewriter_, *source) && readers.size() == 1 &&
                        isView(rewriter_, rewriter_.node(readers.front().node));
    if (!isLink || computedSizesIn(rewriter_, value)) writer_.noteAvailable(value);
  }

  Rewriter& rewriter_;
  SizeWriter writer_;
  Tally& tally_;
  const Progress& progress_;
};

}  // namespace

Result<> rewriteSizes(Rewriter& rewriter, const Shapes& shapes, Tally& tally, const Progress& progress) {
  SizePass(rewriter, shapes, tally, progress).run();
  if (progress.cancelled()) return cancelled();
  return {};
}

}  // namespace onnxscope::rewrite
