#pragma once

#include <functional>

#include "core/model/weight.h"

namespace onnxscope {

// Hands over a weight's elements a few MiB at a time, each block with the index of its first element. A block's length
// is a multiple of `unit`. Throws an Error if the weight cannot be read.
void forEachBlock(const Weight& weight, int64_t unit, const std::function<void(int64_t first, const Tensor&)>& visit);

}  // namespace onnxscope
