#include "providers/api/runtime_copy.h"

#include <algorithm>

#include "core/model/editor.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace {

template <class Needs, class Change>
ModelPtr withNodesChanged(const ModelPtr& model, Needs needs, Change change) {
  std::optional<ModelEditor> editor;
  for (const NodeId id : model->allNodes()) {
    if (!needs(model->node(id))) continue;
    if (!editor) editor.emplace(model);
    change(*editor, editor->node(id));
  }
  return editor ? editor->finish() : model;
}

}  // namespace

ModelPtr withNodeNames(const ModelPtr& model) {
  return withNodesChanged(
      model, [](const Node& node) { return node.name.empty(); },
      [](ModelEditor& editor, Node& node) { node.name = editor.freshNodeName(fmt::format("#{}", node.id.index)); });
}

bool takesSeed(const Model& model, const Node& node) {
  return node.domain.empty() && ops::drawsRandomNumbers(model, node);
}

bool hasRandomNodes(const Model& model) {
  return std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return ops::drawsRandomNumbers(model, model.node(id)); });
}

int64_t seedOf(const Model& model, const Node& node) {
  constexpr size_t exactInFloat = 1 << 23;
  if (const auto own = node.intAttribute("seed")) return *own;
  if (const auto own = node.floatAttribute("seed"); own && std::abs(*own) < 1e18f) return static_cast<int64_t>(*own);
  const std::string name = model.contains(node.output(0)) ? model.value(node.output(0)).name : "";
  return static_cast<int64_t>(1 + std::hash<std::string>()(name) % exactInFloat);
}

void setSeed(Node& node, int64_t seed) {
  node.setAttribute(node.is("Dropout") ? Attribute::ofInt("seed", seed)
                                       : Attribute::ofFloat("seed", static_cast<float>(seed)));
}

ModelPtr withSeeds(const ModelPtr& model) {
  return withNodesChanged(
      model, [&](const Node& node) { return takesSeed(*model, node) && !node.attribute("seed"); },
      [&](ModelEditor&, Node& node) { setSeed(node, seedOf(*model, node)); });
}

}  // namespace onnxscope
