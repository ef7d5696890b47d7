#pragma once

#include "core/ops/axis_map.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// The node's axis map, from what inference knows of its inputs.
std::optional<ops::AxisMap> axisMapOf(const Model& model, const Shapes& shapes, const Node& node);
// Likewise, with the inputs given by slot.
std::optional<ops::AxisMap> axisMapOf(const Model& model, std::span<const ValueShape> inputs, const Node& node);

}  // namespace onnxscope
