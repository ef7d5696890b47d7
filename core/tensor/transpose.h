#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// How many elements one step along each axis skips.
Dims stridesOf(const Dims& dims);
// Where the element of that index is, on each axis.
Dims positionOf(int64_t index, const Dims& dims);
// Axis i of the result is axis order[i] of the tensor.
Result<Tensor> transposed(const Tensor& tensor, const std::vector<int>& order);

}  // namespace onnxscope
