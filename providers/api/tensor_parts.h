#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// `count` positions of an axis, from `begin` on.
Result<Tensor> partOf(const Tensor& whole, size_t axis, int64_t begin, int64_t count);

// The opposite of partOf. The two tensors have one type, and differ only on that axis.
void placePart(const Tensor& part, Tensor& whole, size_t axis, int64_t begin);

}  // namespace onnxscope
