#pragma once

#include "core/symbolic/algebra.h"

namespace onnxscope {

// The first size from `from` towards `to`, both included, at which a condition in that one symbol holds. It leaps over
// stretches that a bound rules out, and spends one of `effort` on each size that it tries.
std::optional<int64_t> firstSize(const Condition& condition, const std::string& symbol, int64_t from, int64_t to,
                                 int64_t& effort);

}  // namespace onnxscope
