#include "core/diff/merged_graph.h"

#include "core/base/guarded.h"
#include "core/model/editor.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

class GraphMerger {
 public:
  explicit GraphMerger(const ModelDiff& diff)
      : diff_(diff),
        before_(*diff.before),
        pairs_(diff.matching),
        editor_(diff.after),
        nodes_(before_.nodeSlots()),
        values_(before_.valueSlots()) {}

  MergedGraph merge(const Progress& progress) {
    MergedGraph merged;
    for (const ModelChange& change : diff_.changes)
      if (change.kind == ModelChange::Kind::Removed && change.inBefore.node) restore(change.inBefore.node);
    for (const ModelChange& change : diff_.changes) merged.places.push_back(placeOf(change));
    const ModelPtr restored = editor_.finish();
    merged.shapes = orThrow(inferShapes(*restored, {}, progress));
    merged.model = withFormerWires(restored);
    return merged;
  }

 private:
  ValueId valueFor(ValueId id) {
    if (!id || pairs_.values.after(id)) return pairs_.values.after(id);
    ValueId& copy = values_[id.index];
    if (copy) return copy;
    const Value& value = before_.value(id);
    const GraphId graph = pairs_.graphs.after(value.graph) ? pairs_.graphs.after(value.graph) : editor_.mainGraph().id;
    copy = value.weight ? editor_.addInitializer(graph, value.name, value.weight)
                        : editor_.addValue(graph, value.name, value.declared);
    if (!value.weight && before_.isGraphInput(id)) editor_.graph(graph).inputs.push_back(copy);
    return copy;
  }

  // The nodes of a removed subgraph are shown by the node that had it.
  void restore(NodeId id) {
    Node node = before_.node(id);
    const GraphId graph = pairs_.graphs.after(node.graph);
    if (!graph) return;
    for (ValueId& input : node.inputs) input = valueFor(input);
    for (ValueId& output : node.outputs) output = valueFor(output);
    std::erase_if(node.attributes, [](const Attribute& attribute) { return !attribute.graphs.empty(); });
    nodes_[id.index] = editor_.addNode(graph, std::move(node));
  }

  NodeId nodeFor(NodeId id) const {
    while (id && !nodes_[id.index] && !pairs_.nodes.after(id)) id = before_.graph(before_.node(id).graph).owner;
    return id && nodes_[id.index] ? nodes_[id.index] : pairs_.nodes.after(id);
  }

  Selection placeOf(const ModelChange& change) {
    if (change.inAfter.node) return {.node = change.inAfter.node};
    if (change.inAfter.value) return {.value = change.inAfter.value};
    if (change.inBefore.node) return {.node = nodeFor(change.inBefore.node)};
    const ValueId value = valueFor(change.inBefore.value);
    if (change.kind == ModelChange::Kind::Interface && before_.isGraphOutput(change.inBefore.value))
      editor_.mainGraph().outputs.push_back(value);
    return {.value = value};
  }

  // Each removed node leads to its former readers again, as one more input, which shape inference must not see.
  ModelPtr withFormerWires(const ModelPtr& model) const {
    ModelEditor editor(model);
    for (const ValueId id : before_.allValues()) {
      if (!values_[id.index] || !model->contains(values_[id.index]) || diff::dataOf(before_, id)) continue;
      for (const Use& use : before_.uses(id))
        if (const NodeId reader = pairs_.nodes.after(use.node)) editor.node(reader).inputs.push_back(values_[id.index]);
    }
    return editor.finish();
  }

  const ModelDiff& diff_;
  const Model& before_;
  const Matching& pairs_;
  ModelEditor editor_;
  std::vector<NodeId> nodes_;  // By part of the model before: its copy, if it needed one.
  std::vector<ValueId> values_;
};

}  // namespace

Result<MergedGraph> mergeGraphs(const ModelDiff& diff, const Progress& progress) {
  return guarded([&] { return GraphMerger(diff).merge(progress); });
}

}  // namespace onnxscope
