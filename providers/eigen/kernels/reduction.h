#pragma once

#include "providers/eigen/compute/arithmetic.h"

namespace onnxscope::eigen {

enum class Reduction { Sum, Mean, Product, Max, Min, SumSquare, L1, L2, LogSum, LogSumExp };

// The axes must have been checked. The result has the carrier type of `x`.
Tensor reduced(Reduction reduction, const Tensor& x, const Dims& axes, bool keepDims);

}  // namespace onnxscope::eigen
