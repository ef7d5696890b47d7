#pragma once

#include "core/model/model.h"

namespace onnxscope::ops {

// For each value, by index: whether it can differ from one run to the next. Weights, and what is computed from weights
// alone, cannot.
std::vector<bool> varyingValues(const Model& model);

// The tensors that enter and leave a set of nodes, in the order of the graph. Weights are not among them.
struct Boundary {
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

Boundary boundaryOf(const Model& model, std::span<const NodeId> nodes);

}  // namespace onnxscope::ops
