#pragma once

#include "core/model/model.h"

// The operators that give the same numbers in another type.
namespace onnxscope::ops {

// ONNX Runtime has its own QuantizeLinear and DequantizeLinear, and most other quantised operators.
inline bool isOfStandardOrRuntime(const Node& node) { return node.domain.empty() || node.domain == "com.microsoft"; }

inline bool isQuantize(const Node& node) { return node.opType == "QuantizeLinear" && isOfStandardOrRuntime(node); }
inline bool isDequantize(const Node& node) { return node.opType == "DequantizeLinear" && isOfStandardOrRuntime(node); }

// Undefined for a node that is no Cast.
inline ElementType castTarget(const Node& node) {
  return node.is("Cast") ? elementTypeFromNumber(node.intAttribute("to").value_or(0)) : ElementType::Undefined;
}

}  // namespace onnxscope::ops
