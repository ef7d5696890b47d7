#pragma once

#include "core/model/model.h"
#include "core/model/schema.h"

// Short questions about a model and about the schema of an operator.
namespace onnxscope {

// Null for an input, an initializer and "none".
const Node* producerNode(const Model& model, ValueId value);
// Null unless exactly one node reads the value, once, and no graph returns it.
const Node* onlyReader(const Model& model, ValueId value);

// The main graph or the function that the graph is, or lies in.
const Graph& outermostGraph(const Model& model, GraphId graph);
// The shapes in a function differ from call to call.
bool isInFunction(const Model& model, GraphId graph);

// Nothing for null, and for a weight that has more elements or cannot be read.
std::optional<Tensor> readIfSmall(const WeightPtr& weight, int64_t mostElements = 1 << 16);

// Null if there is no schema, or it has no such attribute.
const FormalAttribute* formalAttribute(const OperatorSchema* schema, std::string_view name);
// False for null.
bool takesType(const FormalParameter* formal, ElementType type);

}  // namespace onnxscope
