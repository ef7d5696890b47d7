#pragma once

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {

inline constexpr int64_t newestOpset = 27;

// For an operator of ai.onnx; null if there is none. A kernel relies on the node having been checked against its
// schema.
Kernel findKernel(std::string_view opType);
// For the operators that ai.onnx once had, which have no schema.
Kernel findRetiredKernel(std::string_view opType);

}  // namespace onnxscope::eigen
