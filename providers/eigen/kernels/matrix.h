#pragma once

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {

// MatMul of `a` and `b`, which have the shapes of input 0 and of the input in `bSlot`. Gives the carrier type.
Tensor checkedMatMul(const Call& call, size_t bSlot, const Tensor& a, const Tensor& b);

}  // namespace onnxscope::eigen
