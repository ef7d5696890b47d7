#include "core/passes/by_hand/wiring.h"

#include <algorithm>

#include "core/model/schema.h"
#include "core/model/traversal.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope {
namespace {

Result<> checkSlot(const Model& model, const Node& node, int slot, ValueId to) {
  const OperatorSchema* schema = findSchema(model, node);
  const FormalParameter* formal = schema && slot >= 0 ? schema->input(slot) : nullptr;
  const bool optional = formal && formal->presence == FormalParameter::Presence::Optional;
  const bool isNew = slot >= std::ssize(node.inputs);
  if (slot < 0 || (isNew && !optional && (slot > std::ssize(node.inputs) || (schema && !formal)))) {
    return fail("{} has no input {}", node.opType, slot);
  }
  if (to || !formal || optional) return {};
  const bool isSpare =
      formal->presence == FormalParameter::Presence::Variadic && node.inputs.size() > schema->inputs.size();
  if (!isSpare) return fail("{} needs its input {}", node.opType, formal->name);
  return {};
}

Result<ModelPtr> reconnect(const ModelPtr& model, const Node& node, int slot, ValueId to) {
  const Use use{node.id, slot};
  auto checked = checkSlot(*model, node, slot, to);
  if (checked && to) checked = checkCanRead(*model, {&use, 1}, to);
  if (!checked) return fail(checked.error());
  std::vector<ValueId> inputs = node.inputs;
  inputs.resize(std::max<size_t>(inputs.size(), slot + 1));
  inputs[slot] = to;
  const OperatorSchema* schema = findSchema(*model, node);
  const FormalParameter* formal = schema ? schema->input(slot) : nullptr;
  if (!to && formal && formal->presence == FormalParameter::Presence::Variadic) inputs.erase(inputs.begin() + slot);
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  Rewriter rewriter(model);
  rewriter.setInputs(node.id, std::move(inputs));
  return finishEdit(rewriter);
}

void pruneConstantsOf(Rewriter& rewriter, NodeId removed) {
  for (const ValueId id : valuesReadBy(rewriter.base(), removed)) rewriter.pruneConstant(id);
}

Result<ModelPtr> withoutNode(const ModelPtr& model, const Node& node) {
  Rewriter rewriter(model);
  std::vector<ValueId> outputs = model->mainGraph().outputs;
  const auto isOurs = [&](ValueId id) { return std::ranges::count(node.outputs, id) > 0; };
  const auto position = std::ranges::find_if(outputs, isOurs) - outputs.begin();
  if (std::erase_if(outputs, isOurs) > 0) {
    std::vector<ValueId> heirs;
    for (const ValueId input : node.inputs) {
      if (!input || !model->producer(input) || model->storedData(input) || model->isGraphOutput(input)) continue;
      const bool onlyOurs = std::ranges::all_of(model->uses(input), [&](Use use) { return use.node == node.id; });
      if (onlyOurs && std::ranges::count(heirs, input) == 0) heirs.push_back(input);
    }
    outputs.insert(outputs.begin() + position, heirs.begin(), heirs.end());
    if (outputs.empty()) return fail("Without {} the model would have no output", model->displayName(node.id));
    if (auto declared = declarePorts(rewriter.editor(), heirs); !declared) return fail(declared.error());
    rewriter.setGraphOutputs(model->mainGraph().id, std::move(outputs));
  }
  rewriter.removeNode(node.id);
  pruneConstantsOf(rewriter, node.id);
  return finishEdit(rewriter);
}

Result<ValueId> inputToPassOn(const Model& model, const Node& node) {
  for (size_t slot = 1; slot < node.outputs.size(); ++slot) {
    const ValueId other = node.outputs[slot];
    if (!other || (model.uses(other).empty() && !model.isGraphOutput(other))) continue;
    return fail("{} cannot be bypassed while its output {} is in use too", model.displayName(node.id),
                model.value(other).name);
  }
  auto input = std::ranges::find_if(node.inputs, [&](ValueId id) { return id && !model.storedData(id); });
  if (input == node.inputs.end()) input = std::ranges::find_if(node.inputs, [](ValueId id) { return bool(id); });
  if (input == node.inputs.end() || !node.output(0) || *input == node.output(0)) {
    return fail("{} has no input to pass on", model.displayName(node.id));
  }
  return *input;
}

Result<ModelPtr> bypass(const ModelPtr& model, const Node& node) {
  const auto source = inputToPassOn(*model, node);
  if (!source) return fail(source.error());
  const ValueId result = node.output(0);
  Rewriter rewriter(model);
  const bool namesOutput = node.is("Identity") && model->isGraphOutput(result);
  if (!namesOutput) {
    // Replacing an output would otherwise also remove all that only the node's other inputs needed.
    rewriter.removeNode(node.id);
    if (model->isGraphOutput(result)) NodeBuilder(rewriter, node).add("Identity", {*source}, {}, result);
  }
  if (!rewriter.replace(result, *source) && namesOutput) {
    return fail("{} is needed, because the output {} must have a name of its own", model->displayName(node.id),
                model->value(result).name);
  }
  pruneConstantsOf(rewriter, node.id);
  return finishEdit(rewriter);
}

}  // namespace

Edit reconnectInput(Use input, ValueId to) {
  return editOfNode("Reconnect an input", input.node, [input, to](const ModelPtr& model, const Node& node) {
    return reconnect(model, node, input.slot, to);
  });
}

Edit deleteNode(NodeId node) { return editOfNode("Delete a node", node, withoutNode); }

Edit bypassNode(NodeId node) { return editOfNode("Bypass a node", node, bypass); }

}  // namespace onnxscope
