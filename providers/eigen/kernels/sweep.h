#pragma once

#include "providers/eigen/kernels/window.h"

// Windows that cover one channel at a time. The results have the real carrier type of `x`.
namespace onnxscope::eigen {

// `weights` has a kernel for each channel and `bias` a number, or either has one for all.
Tensor weightedSums(const Tensor& x, const Window& window, const Tensor& weights, const Tensor& bias);

Tensor maxima(const Tensor& x, const Window& window);

}  // namespace onnxscope::eigen
