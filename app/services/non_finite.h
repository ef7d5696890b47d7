#pragma once

#include "providers/api/step.h"

namespace onnxscope {

// The nodes that have made NaN or Inf out of inputs that held none, in the order in which they ran. In a loop, only the
// latest iteration is known.
std::vector<NodeId> nodesThatMadeNonFinite(const Model& model, const StepState& state);

}  // namespace onnxscope
