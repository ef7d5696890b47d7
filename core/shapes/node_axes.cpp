#include "core/shapes/node_axes.h"

#include "core/shapes/engine/known.h"

namespace onnxscope {
namespace {

std::optional<ops::AxisMap> axisMapFrom(const Model& model, const Node& node,
                                        const std::function<const ValueShape&(size_t slot)>& input) {
  const auto rank = [&](size_t slot) {
    const auto& shape = input(slot).shape;
    return shape ? std::optional(static_cast<int>(shape->size())) : std::nullopt;
  };
  const auto numbers = [&](size_t slot) {
    const auto& elements = input(slot).elements;
    return elements ? shapes::Axes(*elements).numbers() : std::nullopt;
  };
  return ops::axisMap(node, {.opset = model.opsetOf(node), .rank = rank, .numbers = numbers});
}

}  // namespace

std::optional<ops::AxisMap> axisMapOf(const Model& model, const Shapes& shapes, const Node& node) {
  return axisMapFrom(model, node, [&](size_t slot) -> const ValueShape& { return shapes.of(node.input(slot)); });
}

std::optional<ops::AxisMap> axisMapOf(const Model& model, std::span<const ValueShape> inputs, const Node& node) {
  if (inputs.size() < node.inputs.size()) return {};
  return axisMapFrom(model, node, [&](size_t slot) -> const ValueShape& { return inputs[slot]; });
}

}  // namespace onnxscope
