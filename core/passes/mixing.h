#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// A node that may make one position along an input symbol depend on the others, or on their number: a sum, a
// convolution, a table of positions, an unknown operator. "None" when the positions are rows that must not meet.
// Nodes that only move values are never the answer, because one that shuffles rows is a fault.
NodeId nodeMixingAlong(const Model& model, const Shapes& shapes, const Symbol& symbol);

}  // namespace onnxscope
