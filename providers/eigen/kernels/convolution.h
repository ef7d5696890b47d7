#pragma once

#include "providers/eigen/kernels/window.h"

namespace onnxscope::eigen {

// Checks the weights in `weightSlot` against input 0 and the node's attributes.
Window convolutionWindow(const Call& call, size_t weightSlot);
// The list in a slot with an entry per output channel, or zeros if it is left out.
Tensor biasOf(const Call& call, size_t slot, int64_t channels);
// The result has the real carrier type of `x`.
Tensor convolved(const Tensor& x, const Tensor& weights, const Tensor& bias, const Window& window, int64_t groups);

}  // namespace onnxscope::eigen
