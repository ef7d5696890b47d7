#pragma once

#include "core/model/model.h"

namespace onnxscope {

// Fails if the model's functions cannot be expanded: they call themselves, nest too deep or come to too many nodes.
// The onnx library and the runtimes expand them by recursion and without a limit.
Result<> checkCalls(const Model& model);
// Likewise, but only for the limits: a function that calls itself is a fault of the model.
Result<> checkCallLimits(const Model& model);

}  // namespace onnxscope
