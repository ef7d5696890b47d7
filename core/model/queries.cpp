#include "core/model/queries.h"

#include <algorithm>

namespace onnxscope {

const Node* producerNode(const Model& model, ValueId value) {
  const NodeId producer = model.producer(value);
  return producer ? &model.node(producer) : nullptr;
}

const Node* onlyReader(const Model& model, ValueId value) {
  const std::span<const Use> uses = model.uses(value);
  return uses.size() == 1 && !model.isGraphOutput(value) ? &model.node(uses.front().node) : nullptr;
}

const Graph& outermostGraph(const Model& model, GraphId graph) {
  while (const NodeId owner = model.graph(graph).owner) graph = model.node(owner).graph;
  return model.graph(graph);
}

bool isInFunction(const Model& model, GraphId graph) { return outermostGraph(model, graph).function.has_value(); }

std::optional<Tensor> readIfSmall(const WeightPtr& weight, int64_t mostElements) {
  if (!weight || weight->count() > mostElements) return std::nullopt;
  Result<Tensor> tensor = weight->read();
  return tensor ? std::optional(std::move(*tensor)) : std::nullopt;
}

const FormalAttribute* formalAttribute(const OperatorSchema* schema, std::string_view name) {
  if (!schema) return nullptr;
  const auto found = std::ranges::find(schema->attributes, name, &FormalAttribute::name);
  return found == schema->attributes.end() ? nullptr : &*found;
}

bool takesType(const FormalParameter* formal, ElementType type) {
  return formal && std::ranges::count(formal->tensorTypes, type) > 0;
}

}  // namespace onnxscope
