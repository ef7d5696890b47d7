#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

namespace onnxscope {

// Makes a node read another tensor, or with "none" leaves an optional input out. The slot may be a new one.
Edit reconnectInput(Use input, ValueId to);

// Both also remove the constants that only this node read.
// Its readers are left to be reconnected. If it gave an output of the model, its inputs become outputs in its place.
Edit deleteNode(NodeId node);
// Its readers read its first computed input instead. An output of the model keeps its name.
Edit bypassNode(NodeId node);

}  // namespace onnxscope
