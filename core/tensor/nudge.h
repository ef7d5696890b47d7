#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// The tensor as a slightly different rounding might have left it. Each floating element moves up or down by `share` of
// its size, and a few elements of an 8-bit integer type move by one step. The opposite share moves them the other way.
// Nothing for other types, which hold exact values.
std::optional<Tensor> nudged(const Tensor& tensor, double share);

}  // namespace onnxscope
