#pragma once

#include "core/model/weight.h"

namespace onnxscope {

// Fails for a weight past the limit for one tensor in memory. Such a weight can still be copied from file to file.
Result<> checkFitsInMemory(const Weight& weight);

}  // namespace onnxscope
