#include "providers/api/dynamism.h"

#include <algorithm>

#include "core/model/schema.h"

namespace onnxscope {
namespace {

using Dynamic = Dynamism::Dynamic;

bool hasFixedSizes(const DeclaredType& type) {
  return type.shape && std::ranges::all_of(*type.shape, [](const DeclaredDim& dim) { return dim.size >= 0; });
}

// Indices and a Where's branches are of another sort than the first input too, but only pick elements.
bool decidesShape(const Node& node, size_t slot, int64_t opset) {
  const OperatorSchema* schema = findSchema(node.domain, node.opType, opset);
  const FormalParameter* formal = schema ? schema->input(slot) : nullptr;
  return formal && formal->tensorTypes == std::vector{ElementType::Int64} && isSetting(node, slot, opset);
}

void propagate(const Model& model, GraphId graph, Dynamic bodyInput, std::vector<Dynamic>& values) {
  for (const ValueId input : model.graph(graph).inputs) {
    if (input && graph != model.mainGraph().id) values[input.index] = bodyInput;
  }
  for (const NodeId id : model.sortedNodes(graph)) {
    const Node& node = model.node(id);
    Dynamic result;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.inputs[slot]) continue;
      const Dynamic input = values[node.inputs[slot].index];
      result.shape |= input.shape || (input.elements && decidesShape(node, slot, model.opsetOf(node)));
      result.elements |= input.elements;
    }
    for (const ValueId captured : model.captures(id)) {
      result.shape |= values[captured.index].shape;
      result.elements |= values[captured.index].elements;
    }
    if (node.is("Shape") || node.is("Size")) result = {.shape = false, .elements = result.shape};
    for (const ValueId output : node.outputs) {
      if (output) values[output.index] = result;
    }
    for (const GraphId body : node.subgraphs()) propagate(model, body, bodyInput, values);
  }
}

}  // namespace

bool isSetting(const Node& node, size_t slot, int64_t opset) {
  const OperatorSchema* schema = findSchema(node.domain, node.opType, opset);
  if (!schema || !schema->input(slot)) return slot > 0;
  return schema->input(slot)->typeVariable != schema->input(0)->typeVariable;
}

Dynamism::Dynamic Dynamism::of(ValueId id) const {
  if (!id) return {};
  if (values_.empty()) {
    values_.resize(model_.valueSlots());
    bool anyDynamicShape = false;
    for (const ValueId input : model_.feedInputs()) {
      values_[input.index] = {.shape = !hasFixedSizes(model_.value(input).declared), .elements = true};
      anyDynamicShape |= values_[input.index].shape;
    }
    const Dynamic bodyInput{.shape = anyDynamicShape, .elements = true};
    propagate(model_, model_.mainGraph().id, bodyInput, values_);
    for (const GraphId function : model_.functions()) propagate(model_, function, bodyInput, values_);
  }
  return values_[id.index];
}

}  // namespace onnxscope
