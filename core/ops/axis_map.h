#pragma once

#include <functional>

#include "core/ops/ops.h"

namespace onnxscope::ops {

struct InputAxis {
  size_t slot = 0;
  int axis = 0;
};

enum class AxisUse {
  Independent,  // Each position of the output depends on that position of the inputs alone.
  Resized,      // It may be cut, joined, padded or stretched.
  Combined,     // A position of the output may depend on any of the inputs'.
};

// Axes that are one and the same to the operator, as those of one letter are in an Einsum.
struct MappedAxis {
  std::vector<InputAxis> inputs;  // Unless it is resized, their sizes must agree, or broadcast.
  std::optional<int> output;      // Of the first output, unless the axis ends here.
  AxisUse use = AxisUse::Independent;
};

// It has every axis of the first input, and those of other inputs as far as the operator's AxisRule tells.
using AxisMap = std::vector<MappedAxis>;

// What the caller knows of a node, by the slots of its inputs.
struct NodeFacts {
  int64_t opset = 0;
  std::function<std::optional<int>(size_t slot)> rank;
  std::function<std::optional<Dims>(size_t slot)> numbers;  // Of a short input, when all are fixed.
};

// Nothing for an operator without an AxisRule, for a malformed node, and when a rank or an axis is unknown.
std::optional<AxisMap> axisMap(const Node& node, const NodeFacts& facts);

// The attribute "axis", or its default. It may count from the end.
int64_t axisOf(const Node& node, int64_t opset);

}  // namespace onnxscope::ops
