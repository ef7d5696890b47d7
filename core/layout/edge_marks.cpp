#include "core/layout/edge_marks.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/idioms/idioms.h"
#include "core/ops/conversions.h"

namespace onnxscope::layout {
namespace {

constexpr uint8_t mostMarksInRow = 3;

// Its scale and its zero point have no edges of their own.
bool convertsOneEdge(const Node& node, const Folding& folding) {
  if (node.outputs.size() != 1 || !node.output(0) || !node.input(0)) return false;
  if (folding.of(node.id) != Fold::None || folding.of(node.input(0)) != Fold::None) return false;
  return std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                     [&](ValueId value) { return !value || folding.of(value) != Fold::None; });
}

bool beginsPair(const Model& model, const Folding& folding, const Node& node) {
  const auto uses = model.uses(node.output(0));
  return !uses.empty() && !model.isGraphOutput(node.output(0)) && std::ranges::all_of(uses, [&](Use use) {
    const Node& reader = model.node(use.node);
    return ops::isDequantize(reader) && reader.graph == node.graph && convertsOneEdge(reader, folding);
  });
}

}  // namespace

std::vector<bool> findEdgeMarks(const Model& model, const Shapes& shapes, const Folding& folding) {
  std::vector<bool> marks(model.nodeSlots());
  std::vector<bool> isVisited(model.nodeSlots());
  std::vector<uint8_t> inRow(model.valueSlots());
  for (const GraphId graph : model.allGraphs()) {
    for (const NodeId id : model.sortedNodes(graph)) {
      const Node& node = model.node(id);
      const bool isCandidate = node.is("Cast") || ops::isQuantize(node) || ops::isDequantize(node);
      const NodeId source = isCandidate && node.input(0) ? model.producer(node.input(0)) : NodeId{};
      const bool closesCycle = source && !isVisited[source.index];
      isVisited[id.index] = true;
      if (!isCandidate || closesCycle || !convertsOneEdge(node, folding)) continue;
      const int before = inRow[node.input(0).index];
      if (ops::isDequantize(node)) {
        marks[id.index] = source && marks[source.index] && ops::isQuantize(model.node(source));
      } else if (ops::isQuantize(node)) {
        marks[id.index] = before + 2 <= mostMarksInRow && beginsPair(model, folding, node);
      } else {
        const bool isAtInterface = model.isGraphInput(node.input(0)) || model.isGraphOutput(node.output(0));
        const bool isRead = !model.uses(node.output(0)).empty() || model.isGraphOutput(node.output(0));
        marks[id.index] = before < mostMarksInRow && isRead && (isAtInterface || isConversion(node, shapes));
      }
      if (marks[id.index]) inRow[node.output(0).index] = before + 1;
    }
  }
  return marks;
}

std::vector<NodeId> edgeMarkWith(const Model& model, NodeId node) {
  if (ops::isDequantize(model.node(node))) node = model.producer(model.node(node).input(0));
  std::vector<NodeId> nodes{node};
  if (!ops::isQuantize(model.node(node))) return nodes;
  for (const Use use : model.uses(model.node(node).output(0))) nodes.push_back(use.node);
  return nodes;
}

std::string edgeMarkText(const Model& model, const Shapes& shapes, const std::vector<NodeId>& nodes) {
  const auto typeOf = [&](ValueId value) { return shapes.of(value).element; };
  const auto withType = [](std::string text, ElementType type) {
    return type == ElementType::Undefined ? text : text.append(" ").append(shortTypeName(type));
  };
  std::vector<std::string> parts;
  for (const NodeId id : nodes) {
    const Node& node = model.node(id);
    if (ops::isQuantize(node)) parts.push_back(withType("Q/DQ", typeOf(node.output(0))));
    const ElementType from = typeOf(node.input(0));
    const bool areKnown = from != ElementType::Undefined && typeOf(node.output(0)) != ElementType::Undefined;
    if (node.is("Cast") && areKnown && from != typeOf(node.output(0))) {
      parts.push_back(fmt::format("{}→{}", shortTypeName(from), shortTypeName(typeOf(node.output(0)))));
    }
  }
  return parts.empty() ? "Cast" : joined(parts);
}

}  // namespace onnxscope::layout
