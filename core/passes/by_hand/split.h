#pragma once

#include "core/passes/edit.h"

// A model in two halves: all that is computed without the given nodes, and the rest. The first half's outputs are the
// second's inputs, by name. A node inside an If or a Loop counts as that If or Loop.
namespace onnxscope {

Edit keepBefore(std::vector<NodeId> nodes);
Edit keepFrom(std::vector<NodeId> nodes);
// Whether the first half would compute anything.
bool computesBefore(const Model& model, const std::vector<NodeId>& nodes);

}  // namespace onnxscope
