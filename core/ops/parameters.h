#pragma once

#include "core/model/model.h"

namespace onnxscope::ops {

// How many learned numbers a stored tensor holds. It is 0 for one that only steers its readers, as a shape, a scalar
// factor or a quantiser's scale does, and for one that nothing reads.
double parameterCount(const Model& model, ValueId value);

// The node that a weight's parameters count for: its first reader, past those that only cast or rearrange it.
NodeId ownerOfWeight(const Model& model, ValueId weight);

}  // namespace onnxscope::ops
