#include "core/passes/precision/float32.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/ops/ops.h"
#include "core/passes/precision/casts.h"
#include "core/shapes/infer.h"

namespace onnxscope {

bool canChangeFloatType(const Model& model, const Shapes& shapes, const Node& node, ElementType from, ElementType to) {
  const OperatorSchema* schema = findSchema(model, node);
  if (!schema || !node.subgraphs().empty() || model.functionOf(node) || isInFunction(model, node.graph)) return false;
  if (ops::has(node, ops::Quantizes) || ops::drawsRandomNumbers(model, node) || node.is("BitCast")) return false;
  const auto isKnownTensor = [&](ValueId id) {
    return !id || (shapes.of(id).kind == ValueKind::Tensor && shapes.of(id).element != ElementType::Undefined);
  };
  if (!std::ranges::all_of(node.inputs, isKnownTensor) || !std::ranges::all_of(node.outputs, isKnownTensor))
    return false;
  if (node.is("Cast") && node.output(0) && shapes.of(node.output(0)).element == from) return true;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const bool hasOldType = node.inputs[slot] && shapes.of(node.inputs[slot]).element == from;
    if (hasOldType && takesType(schema->input(slot), to)) return true;
  }
  return false;
}

Edit keepInFloat32(std::vector<NodeId> nodes) {
  std::string title = fmt::format("Keep {} in float32", counted(std::ssize(nodes), "node"));
  return {std::move(title), [nodes = std::move(nodes)](const ModelPtr& model, const Progress& progress) {
            return guarded([&] {
              using enum ElementType;
              const ShapesPtr shapes = orThrow(inferShapes(*model, {}, progress));
              std::vector<NodeId> changed = filtered(nodes, [&](NodeId id) {
                return model->contains(id) && canChangeFloatType(*model, *shapes, model->node(id), Float16, Float32);
              });
              if (changed.empty()) refuse("None of these nodes computes in float16.");
              return orThrow(withFloatType(model, changed, Float16, Float32, progress));
            });
          }};
}

std::vector<NodeId> withWholeIdioms(const Idioms& idioms, std::vector<NodeId> nodes) {
  for (const NodeId id : std::vector(nodes)) {
    const Idiom* idiom = idioms.of(id);
    if (idiom && (idiom->kind == IdiomKind::Normalization || idiom->kind == IdiomKind::Activation))
      nodes.insert(nodes.end(), idiom->nodes.begin(), idiom->nodes.end());
  }
  sortUnique(nodes);
  return nodes;
}

std::vector<NodeId> withWholeIdioms(const Model& model, const Shapes& shapes, std::vector<NodeId> nodes) {
  return withWholeIdioms(findIdioms(model, shapes), std::move(nodes));
}

}  // namespace onnxscope
