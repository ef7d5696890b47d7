#pragma once

#include "app/services/culprits.h"
#include "core/passes/edit.h"

namespace onnxscope {

// Edits of a float16 or quantised model. Without the original, weights keep their rounded values.

// The nodes compute in float32: their weights, their inputs and their outputs are no longer rounded.
Edit keepNodesInFloat(std::vector<NodeId> nodes, FloatOriginal original);
// Only these tensors are no longer rounded.
Edit keepCulpritsInFloat(const std::vector<Culprit>& culprits, FloatOriginal original);

}  // namespace onnxscope
