#pragma once

#include <functional>
#include <span>

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// Computes the outputs of one node that has no subgraph. An input that is left out is an empty Datum. It must be
// thread-safe, since a derived weight calls it whenever it is read. The eigen provider supplies it.
using Evaluator = std::function<Result<std::vector<Datum>>(const Node& node, int64_t opset, std::span<const Datum>)>;

}  // namespace onnxscope
