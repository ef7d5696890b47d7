#pragma once

#include "core/idioms/idioms.h"
#include "core/passes/edit.h"

namespace onnxscope {

// The nodes of a float16 model compute in float32, and keep their ids. Small constants are stored again in that type,
// and no Cast is left that only undoes or repeats another.
Edit keepInFloat32(std::vector<NodeId> nodes);

// Adds the rest of each norm and activation that the nodes are part of. Runtimes fuse those, and some of ONNX Runtime's
// fusions throw on one that is part float16. The result is sorted.
std::vector<NodeId> withWholeIdioms(const Idioms& idioms, std::vector<NodeId> nodes);
std::vector<NodeId> withWholeIdioms(const Model& model, const Shapes& shapes, std::vector<NodeId> nodes);

// Whether the node can compute in `to` what it computes in `from`. Not one that calls a function or stands in one, has
// subgraphs, handles sequences, quantises or draws random numbers.
bool canChangeFloatType(const Model& model, const Shapes& shapes, const Node& node, ElementType from, ElementType to);

}  // namespace onnxscope
