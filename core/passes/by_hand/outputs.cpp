#include "core/passes/by_hand/outputs.h"

#include <algorithm>
#include <set>

#include "core/model/traversal.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"
#include "core/shapes/infer.h"
#include "core/shapes/stored.h"

namespace onnxscope {
namespace {

Result<> checkPort(const Model& model, ValueId id) {
  if (!model.contains(id)) return fail("That tensor is no longer in the model");
  const Value& value = model.value(id);
  if (value.graph == model.mainGraph().id) return {};
  return fail("{} exists only inside {}, which is not the main graph", value.name, model.graph(value.graph).name);
}

// For each value, by index: whether the outputs or one of the nodes read it.
std::vector<bool> valuesRead(const Model& model, const std::vector<bool>& nodes, std::span<const ValueId> outputs) {
  std::vector<bool> read(model.valueSlots());
  const auto mark = [&](std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      if (id) read[id.index] = true;
    }
  };
  mark(outputs);
  for (const NodeId id : model.mainGraph().nodes) {
    if (nodes[id.index]) mark(valuesReadBy(model, id));
  }
  return read;
}

Result<ModelPtr> withOutput(const ModelPtr& model, const Value& value) {
  if (auto checked = checkPort(*model, value.id); !checked) return fail(checked.error());
  if (model->isGraphOutput(value.id)) return fail("{} is an output already", value.name);
  if (model->isDangling(value.id)) return fail("Nothing computes {}", value.name);
  Rewriter rewriter(model);
  std::vector<ValueId> outputs = model->mainGraph().outputs;
  outputs.push_back(value.id);
  rewriter.setGraphOutputs(value.graph, std::move(outputs));
  return declarePorts(rewriter.editor(), {&value.id, 1}).and_then([&] { return finishEdit(rewriter); });
}

Result<ModelPtr> withoutOutput(const ModelPtr& model, const Value& value) {
  std::vector<ValueId> outputs = model->mainGraph().outputs;
  if (std::erase(outputs, value.id) == 0) return fail("{} is not an output of the model", value.name);
  if (outputs.empty()) return fail("{} is the only output: add another one first", value.name);
  Rewriter rewriter(model);
  rewriter.setGraphOutputs(model->mainGraph().id, std::move(outputs));
  rewriter.prune(value.id);
  return finishEdit(rewriter);
}

Result<ModelPtr> extracted(const ModelPtr& model, const std::vector<ValueId>& inputs,
                           const std::vector<ValueId>& outputs) {
  if (outputs.empty()) return fail("Choose at least one output");
  std::vector<ValueId> ports = inputs;
  ports.insert(ports.end(), outputs.begin(), outputs.end());
  for (const ValueId id : ports) {
    if (auto checked = checkPort(*model, id); !checked) return fail(checked.error());
    if (std::ranges::count(ports, id) > 1) return fail("{} is chosen twice", model->value(id).name);
  }
  const std::vector<bool> needed = nodesNeededFor(*model, outputs, inputs);
  const std::vector<bool> read = valuesRead(*model, needed, outputs);
  for (const ValueId id : inputs) {
    if (!read[id.index]) return fail("The chosen outputs are not computed from {}", model->value(id).name);
  }

  Rewriter rewriter(model);
  ModelEditor& editor = rewriter.editor();
  if (auto declared = declarePorts(editor, ports); !declared) return fail(declared.error());
  const std::set<ValueId> chosen(inputs.begin(), inputs.end());
  const auto losesItsSource = [&](ValueId id) { return !read[id.index] || chosen.contains(id); };
  for (const ValueId id : model->mainGraph().initializers)
    if (losesItsSource(id)) editor.value(id).weight = nullptr;
  for (const NodeId id : model->mainGraph().nodes)
    if (!needed[id.index]) rewriter.removeNode(id);
  // Such a node is still needed for another of its outputs.
  for (const ValueId id : inputs)
    if (rewriter.producer(id)) rewriter.detach(id);
  std::vector<ValueId>& listed = editor.mainGraph().inputs;
  std::erase_if(listed, losesItsSource);
  listed.insert(listed.begin(), inputs.begin(), inputs.end());
  rewriter.setGraphOutputs(model->mainGraph().id, outputs);
  return finishEdit(rewriter);
}

}  // namespace

Edit addOutput(ValueId value) { return editOfValue("Add an output", value, withOutput); }

Edit removeOutput(ValueId value) { return editOfValue("Remove an output", value, withoutOutput); }

Edit extractPart(std::vector<ValueId> inputs, std::vector<ValueId> outputs) {
  return {"Extract a part", [inputs = std::move(inputs), outputs = std::move(outputs)](const ModelPtr& model) {
            return extracted(model, inputs, outputs);
          }};
}

Result<> declarePorts(ModelEditor& editor, std::span<const ValueId> values) {
  const Model& model = editor.base();
  const auto shapes = inferShapes(model);
  if (!shapes) return fail(shapes.error());
  for (const ValueId id : values) {
    const ValueShape& shape = (*shapes)->of(id);
    if (model.isGraphInput(id) || model.isGraphOutput(id)) continue;
    if (shape.element != ElementType::Undefined) {
      editor.value(id).declared = toDeclared(shape, **shapes);
    } else if (model.value(id).declared.kind == ValueKind::Unknown) {
      return fail("The type of {} is unknown, and an input or an output needs one. {}", model.value(id).name,
                  (*shapes)->whyUnknown(id));
    }
  }
  return {};
}

}  // namespace onnxscope
