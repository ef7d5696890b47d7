#pragma once

#include "core/layout/folding.h"

namespace onnxscope::layout {

// By node: whether it is a mark on an edge instead of a card. Those are the Q/DQ pairs, the Casts of inputs and
// outputs, and the Casts that change at most the precision. No chain of them is longer than a few.
std::vector<bool> findEdgeMarks(const Model& model, const Shapes& shapes, const Folding& folding);

// The node itself; for a QuantizeLinear or a DequantizeLinear, the whole pair.
std::vector<NodeId> edgeMarkWith(const Model& model, NodeId node);

// "Q/DQ i8" or "Cast from f16", for nodes that follow one another.
std::string edgeMarkText(const Model& model, const Shapes& shapes, const std::vector<NodeId>& nodes);

}  // namespace onnxscope::layout
