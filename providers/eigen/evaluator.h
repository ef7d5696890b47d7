#pragma once

#include <span>

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope::eigen {

// Computes one node with the built-in kernels, on the calling thread. Thread-safe.
Result<std::vector<Datum>> evaluate(const Node& node, int64_t opset, std::span<const Datum> inputs);

}  // namespace onnxscope::eigen
