#include "core/passes/surgery.h"

#include <algorithm>
#include <map>

#include "core/passes/impact.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {
namespace {

GraphId parentOf(const Model& model, GraphId graph) {
  const NodeId owner = model.graph(graph).owner;
  return owner ? model.node(owner).graph : GraphId{};
}

}  // namespace

Edit editOfNode(std::string title, NodeId id, std::function<Result<ModelPtr>(const ModelPtr&, const Node&)> apply) {
  return {std::move(title), [id, apply = std::move(apply)](const ModelPtr& model) {
            return model->contains(id) ? apply(model, model->node(id)) : fail("That node is no longer in the model");
          }};
}

Edit editOfValue(std::string title, ValueId id, std::function<Result<ModelPtr>(const ModelPtr&, const Value&)> apply) {
  return {std::move(title), [id, apply = std::move(apply)](const ModelPtr& model) {
            return model->contains(id) ? apply(model, model->value(id)) : fail("That tensor is no longer in the model");
          }};
}

Edit preparedEdit(std::string title, ModelPtr before, ModelPtr edited) {
  return {std::move(title), [before = std::move(before), edited = std::move(edited)](const ModelPtr& model) {
            return model == before ? withRefreshedShapes(edited, before)
                                   : fail("The model has changed since this repair was found");
          }};
}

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

void redirect(ModelEditor& editor, std::span<const Use> readers, ValueId to) {
  for (const Use& reader : readers) editor.node(reader.node).inputs[reader.slot] = to;
}

ValueId addConstant(ModelEditor& editor, GraphId graph, std::string_view wantedName, Tensor tensor) {
  const Model& base = editor.base();
  const std::string name = editor.freshValueName(wantedName);
  // Before IR version 4 an initializer had to be an input too, which only the main graph can afford.
  const bool mustBeInput = base.header().irVersion < 4;
  if (isInFunction(base, graph) || (mustBeInput && graph != base.mainGraph().id)) {
    const ValueId output = editor.addValue(graph, name);
    editor.addNode(graph, {.name = editor.freshNodeName(name),
                           .opType = "Constant",
                           .outputs = {output},
                           .attributes = {Attribute::ofTensor("value", std::move(tensor))}});
    return output;
  }
  DeclaredType type{ValueKind::Tensor, tensor.type(), std::vector<DeclaredDim>()};
  for (const int64_t size : tensor.dims()) type.shape->push_back({.size = size});
  const ValueId id = editor.addInitializer(graph, name, Weight::of(std::move(tensor)));
  if (mustBeInput) {
    editor.value(id).declared = std::move(type);
    editor.mainGraph().inputs.push_back(id);
  }
  return id;
}

void replaceConstant(ModelEditor& editor, ValueId constant, Tensor tensor) {
  if (editor.base().value(constant).weight) {
    editor.value(constant).weight = Weight::of(std::move(tensor));
  } else {
    editor.node(editor.base().producer(constant)).attributes = {Attribute::ofTensor("value", std::move(tensor))};
  }
}

void removeInitializers(ModelEditor& editor, GraphId graph, std::vector<ValueId> values) {
  std::ranges::sort(values);
  const auto isListed = [&](ValueId id) { return std::ranges::binary_search(values, id); };
  std::erase_if(editor.graph(graph).initializers, isListed);
  if (graph == editor.base().mainGraph().id) std::erase_if(editor.graph(graph).inputs, isListed);
  for (const ValueId id : values) editor.value(id).weight = nullptr;
}

ModelPtr withoutUnreadConstants(const ModelPtr& model, std::span<const ValueId> values) {
  std::vector<ValueId> unread(values.begin(), values.end());
  std::erase_if(unread, [&](ValueId id) {
    return !model->contains(id) || !model->constant(id) || !model->uses(id).empty() || model->isGraphOutput(id);
  });
  if (unread.empty()) return model;
  std::ranges::sort(unread);
  unread.erase(std::unique(unread.begin(), unread.end()), unread.end());
  ModelEditor editor(model);
  std::map<GraphId, std::vector<ValueId>> initializers;
  for (const ValueId id : unread) {
    if (const NodeId constant = model->producer(id)) {
      editor.removeNode(constant);
    } else {
      initializers[model->value(id).graph].push_back(id);
    }
  }
  for (auto& [graph, ids] : initializers) removeInitializers(editor, graph, std::move(ids));
  return editor.finish();
}

Result<ModelPtr> mended(const ModelPtr& edited, const ModelPtr& before) {
  ModelEditor editor(edited);
  bool reordered = false;
  for (const GraphId id : edited->allGraphs()) {
    const auto sorted = edited->sortedNodes(id);
    if (std::ranges::equal(sorted, edited->graph(id).nodes)) continue;
    editor.graph(id).nodes.assign(sorted.begin(), sorted.end());
    reordered = true;
  }
  return withRefreshedShapes(reordered ? editor.finish() : edited, before);
}

}  // namespace onnxscope
