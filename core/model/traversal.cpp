#include "core/model/traversal.h"

#include <algorithm>

namespace onnxscope {
namespace {

GraphId parentOf(const Model& model, GraphId graph) {
  const NodeId owner = model.graph(graph).owner;
  return owner ? model.node(owner).graph : GraphId{};
}

}  // namespace

bool isFed(const Model& model, ValueId value) {
  return model.contains(value) && model.isGraphInput(value) && model.value(value).graph == model.mainGraph().id &&
         !model.constant(value);
}

bool isInScope(const Model& model, ValueId value, GraphId graph) {
  while (graph && graph != model.value(value).graph) graph = parentOf(model, graph);
  return static_cast<bool>(graph);
}

ValueId findInScope(const Model& model, std::string_view name, GraphId graph) {
  for (; graph; graph = parentOf(model, graph)) {
    for (const ValueId id : model.allValues()) {
      if (model.value(id).graph == graph && model.value(id).name == name && !model.isDangling(id)) return id;
    }
  }
  return {};
}

NodeId outermost(const Model& model, NodeId id) {
  while (id && model.graph(model.node(id).graph).owner) id = model.graph(model.node(id).graph).owner;
  return id && model.node(id).graph == model.mainGraph().id ? id : NodeId{};
}

std::vector<ValueId> valuesReadBy(const Model& model, NodeId node) {
  std::vector<ValueId> read = model.node(node).inputs;
  std::ranges::copy(model.captures(node), std::back_inserter(read));
  return read;
}

std::vector<bool> nodesNeededFor(const Model& model, std::span<const ValueId> values, std::span<const ValueId> given) {
  std::vector<bool> isGiven(model.valueSlots());
  for (const ValueId id : given) isGiven[id.index] = true;
  std::vector<bool> needed(model.nodeSlots());
  std::vector<ValueId> pending(values.begin(), values.end());
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    const NodeId producer = value && !isGiven[value.index] ? model.producer(value) : NodeId{};
    if (!producer || needed[producer.index]) continue;
    needed[producer.index] = true;
    std::ranges::copy(valuesReadBy(model, producer), std::back_inserter(pending));
  }
  return needed;
}

Result<> checkCanRead(const Model& model, std::span<const Use> readers, ValueId value) {
  if (!model.contains(value)) return fail("That tensor is no longer in the model");
  const std::string& name = model.value(value).name;
  if (model.isDangling(value)) return fail("Nothing computes {}", name);
  const std::vector<bool> upstream = nodesNeededFor(model, {&value, 1});
  for (const Use& reader : readers) {
    if (!isInScope(model, value, model.node(reader.node).graph)) {
      return fail("{} cannot read {}, which exists only inside the graph {}", model.displayName(reader.node), name,
                  model.graph(model.value(value).graph).name);
    }
    for (NodeId node = reader.node; node; node = model.graph(model.node(node).graph).owner) {
      if (!upstream[node.index]) continue;
      return fail("That would make a cycle: {} is computed from the result of {}", name, model.displayName(node));
    }
  }
  return {};
}

}  // namespace onnxscope
