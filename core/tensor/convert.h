#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// Converts `count` elements between two numeric types, as ONNX's Cast. A complex number gives its real part.
void convertElements(ElementType from, const void* in, ElementType to, void* out, size_t count, bool saturate = true);

// Fills `out` with the elements of a numeric tensor from `first` on.
void readNumbers(const Tensor& tensor, int64_t first, std::span<double> out);

}  // namespace onnxscope
