#pragma once

#include "core/diagnose/analysis.h"
#include "core/model/model.h"

// Faults of one node that show in the feeds, in a step or in a pasted message, and read the same wherever they do.
namespace onnxscope {

// The axis of its first input that a Gather or one of its kin looks up in; nothing for other nodes.
std::optional<int> indexedAxis(const Node& node, int rank);
// Whether the indices lie within the node's first input, which has the shape `table`.
bool indicesFit(const Node& node, const Dims& table, const Tensor& indices);
// Nothing if they do.
std::optional<Diagnostic> indexFault(const Model& model, NodeId node, const Dims& table, const Tensor& indices);

// For a Reshape whose computed target holds a 0 that it reads as "copy". The repair covers all `reshapes`.
Diagnostic emptyAxisFault(const Model& model, const Shapes& symbolic, NodeId node, int element,
                          std::vector<NodeId> reshapes);
// The Reshape nodes that go wrong when one of the symbols is 0, with the element of the target that is 0 then.
std::map<NodeId, int> reshapesOfEmpty(const Model& model, const Shapes& symbolic, const Sizes& zeros);

// The types to try for a node that a runtime lacks in this one, those that hold every value first.
std::vector<ElementType> substituteTypes(ElementType type);
// For nodes that a runtime lacks in the type of `input`, the first node's, and has in `to`.
Diagnostic missingKernelFault(const Model& model, const Shapes& symbolic, const std::string& runtime,
                              const std::vector<NodeId>& nodes, ValueId input, ElementType from, ElementType to);

// Rewords a fault of stored shapes or symbols for the node at which a runtime that believed them failed.
void placeAtFailure(Diagnostic& fault, const Analysis& analysis, NodeId node, std::string_view message);
// All that can be said of a failure that no check explains: the node, its inputs, and a rank that nobody knows.
Diagnostic unexplainedFailure(const Analysis& analysis, NodeId node, ValueId value, std::string_view message);

}  // namespace onnxscope
