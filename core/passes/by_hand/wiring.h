#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

namespace onnxscope {

// Makes a node read another tensor, or with "none" leaves an optional input out. The slot may be a new one.
Edit reconnectInput(Use input, ValueId to);

// Both also remove the constants that only these nodes read.
// Their readers are left to be reconnected. If they gave an output of the model, their inputs become outputs in its
// place.
Edit deleteNodes(std::vector<NodeId> nodes);
// The readers of each node read its first computed input instead, so a residual block is replaced by its shortcut.
// An output of the model keeps its name.
Edit bypassNodes(std::vector<NodeId> nodes);

}  // namespace onnxscope
