#pragma once

#include "core/model/model.h"
#include "providers/worker/stepping/step_value.h"

namespace onnxscope {

// The output of a node that only puts a value into an optional or a sequence, or takes one out. Stepping runs these
// itself: no runtime can be handed an optional, and handing it a whole sequence for each item would be quadratic.
// Nothing for other nodes, and for a sequence's wrong operands, which the runtime describes in its own words.
// It throws Fault.
std::optional<StepValue> runContainerOperator(const Node& node, const std::vector<StepValue>& inputs);

}  // namespace onnxscope
