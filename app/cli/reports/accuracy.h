#pragma once

#include "app/services/culprits.h"

namespace onnxscope {

// The first few, with their reasons.
void printCulprits(const Model& converted, const std::vector<Culprit>& culprits);

}  // namespace onnxscope
