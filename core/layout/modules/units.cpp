#include "core/layout/modules/units.h"

namespace onnxscope::layout {

Units::Units(const Model& model, const Folding& folding, const Idioms& idioms, const std::vector<bool>& edgeMarks)
    : model_(model),
      idioms_(idioms),
      byGraph_(model.graphSlots()),
      unitOf_(model.nodeSlots()),
      positions_(model.nodeSlots()),
      sourceRanges_(model.nodeSlots()) {
  for (const GraphId graph : model.allGraphs()) {
    int position = 0;
    for (const NodeId node : model.sortedNodes(graph)) {
      positions_[node.index] = position++;
      NodeId& unit = unitOf_[node.index];
      if (const Idiom* around = idioms.of(node)) {
        unit = around->nodes.back();
      } else if (edgeMarks[node.index]) {
        const NodeId source = model.producer(model.node(node).input(0));
        if (source && model.node(source).graph == graph) unit = unitOf_[source.index];
      } else if (folding.of(node) == Fold::None) {
        unit = node;
      }
      if (unit == node) byGraph_[graph.index].push_back(node);
    }
    for (const NodeId unit : byGraph_[graph.index]) {
      const size_t first = sources_.size();
      for (const NodeId node : idiom(unit) ? std::span(idiom(unit)->nodes) : std::span(&unit, 1))
        addSources(unit, node);
      sourceRanges_[unit.index] = {first, sources_.size() - first};
    }
  }
}

// What closes a cycle of a broken graph is left out.
void Units::addSources(NodeId unit, NodeId node) {
  forEachOperand(model_, node, [&](ValueId value) {
    const NodeId producer = model_.producer(value);
    if (!producer || model_.node(producer).graph != model_.node(node).graph) return;
    const NodeId source = holding(producer);
    if (source && position(source) < position(unit)) sources_.push_back(source);
  });
}

std::span<const NodeId> Units::sources(NodeId unit) const {
  const auto [first, count] = sourceRanges_[unit.index];
  return std::span(sources_).subspan(first, count);
}

}  // namespace onnxscope::layout
