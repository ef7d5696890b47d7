#pragma once

#include "core/model/model.h"

// What a node can read, and what a value depends on.
namespace onnxscope {

// Whether it is an input of the model that must be fed, or may be.
bool isFed(const Model& model, ValueId value);
// Whether the nodes of a graph may read the value: it is defined there, or in a graph around it.
bool isInScope(const Model& model, ValueId value, GraphId graph);
// The value of that name for the nodes of a graph, the innermost if there are several.
ValueId findInScope(const Model& model, std::string_view name, GraphId graph);
// The node of the main graph that it is, or lies in. "None" for a node of a function.
NodeId outermost(const Model& model, NodeId id);
// Its inputs, and what its subgraphs read from outside.
std::vector<ValueId> valuesReadBy(const Model& model, NodeId node);
// For each node, by index: whether computing the values needs it. The walk does not go beyond the values in `given`.
std::vector<bool> nodesNeededFor(const Model& model, std::span<const ValueId> values,
                                 std::span<const ValueId> given = {});
// Fails if the value is out of the reader's scope, or is computed from the reader's own result.
Result<> checkCanRead(const Model& model, std::span<const Use> readers, ValueId value);

}  // namespace onnxscope
