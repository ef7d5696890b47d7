#include "core/passes/by_hand/wiring.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/model/schema.h"
#include "core/model/traversal.h"
#include "core/ops/boundary.h"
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

using NodeSet = std::set<NodeId>;

std::string nodesText(const Model& model, const NodeSet& nodes) {
  return nodes.size() == 1 ? model.displayName(*nodes.begin()) : "these nodes";
}

bool isReadOutside(const Model& model, ValueId value, const NodeSet& nodes) {
  return std::ranges::any_of(model.uses(value), [&](Use use) { return !nodes.contains(use.node); });
}

void pruneConstantsOf(Rewriter& rewriter, const NodeSet& removed) {
  for (const NodeId node : removed) {
    for (const ValueId id : valuesReadBy(rewriter.base(), node)) rewriter.pruneConstant(id);
  }
}

// Only computed ones count.
std::vector<ValueId> valuesReadOnlyBy(const Model& model, const NodeSet& nodes) {
  std::vector<ValueId> unshared;
  std::set<ValueId> seen;
  for (const NodeId node : nodes) {
    for (const ValueId input : model.node(node).inputs) {
      if (!input || !seen.insert(input).second || model.value(input).graph != model.mainGraph().id) continue;
      const NodeId producer = model.producer(input);
      if (!producer || nodes.contains(producer) || model.storedData(input) || model.isGraphOutput(input)) continue;
      if (!isReadOutside(model, input, nodes)) unshared.push_back(input);
    }
  }
  return unshared;
}

Result<ModelPtr> withoutNodes(const ModelPtr& model, const std::vector<NodeId>& ids) {
  const NodeSet nodes(ids.begin(), ids.end());
  Rewriter rewriter(model);
  std::vector<ValueId> outputs = model->mainGraph().outputs;
  const auto isOurs = [&](ValueId id) { return id && nodes.contains(model->producer(id)); };
  const auto position = std::ranges::find_if(outputs, isOurs) - outputs.begin();
  if (std::erase_if(outputs, isOurs) > 0) {
    const std::vector<ValueId> unshared = valuesReadOnlyBy(*model, nodes);
    outputs.insert(outputs.begin() + position, unshared.begin(), unshared.end());
    if (outputs.empty()) return fail("Without {} the model would have no output", nodesText(*model, nodes));
    if (auto declared = declarePorts(rewriter.editor(), unshared); !declared) return fail(declared.error());
    rewriter.setGraphOutputs(model->mainGraph().id, std::move(outputs));
  }
  for (const NodeId node : nodes) {
    if (rewriter.contains(node)) rewriter.removeNode(node);
  }
  pruneConstantsOf(rewriter, nodes);
  return finishEdit(rewriter);
}

// For each value that leaves a set of nodes, the value from outside that takes its place.
class Shortcuts {
 public:
  Shortcuts(const Model& model, const NodeSet& nodes)
      : model_(model), nodes_(nodes), varying_(ops::varyingValues(model)) {}

  Result<ValueId> sourceOf(ValueId value) {
    std::vector<ValueId> path;
    while (nodes_.contains(model_.producer(value)) && !known_.contains(value)) {
      const Node& node = model_.node(model_.producer(value));
      if (value != node.output(0)) {
        return fail("{} cannot be bypassed while its output {} is in use too", model_.displayName(node.id),
                    model_.value(value).name);
      }
      path.push_back(value);
      value = inputToPassOn(node);
      if (!value || path.size() > nodes_.size()) return fail("{} has no input to pass on", model_.displayName(node.id));
    }
    if (known_.contains(value)) value = known_.at(value);
    for (const ValueId passed : path) known_[passed] = value;
    return value;
  }

 private:
  ValueId inputToPassOn(const Node& node) const {
    const auto preference = [&](ValueId id) {
      return std::tuple(bool(id), id && varying_[id.index], id && !model_.storedData(id));
    };
    return node.inputs.empty() ? ValueId{} : std::ranges::max(node.inputs, {}, preference);
  }

  const Model& model_;
  const NodeSet& nodes_;
  std::vector<bool> varying_;
  std::map<ValueId, ValueId> known_;
};

Result<ModelPtr> bypassed(const ModelPtr& model, const std::vector<NodeId>& ids) {
  const NodeSet nodes(ids.begin(), ids.end());
  Shortcuts shortcuts(*model, nodes);
  std::map<ValueId, ValueId> sources;
  for (const NodeId node : nodes) {
    for (const ValueId result : model->node(node).outputs) {
      if (!result || (!model->isGraphOutput(result) && !isReadOutside(*model, result, nodes))) continue;
      const Result<ValueId> source = shortcuts.sourceOf(result);
      if (!source) return fail(source.error());
      sources[result] = *source;
    }
  }
  Rewriter rewriter(model);
  const auto namesOutput = [&](const Node& node) {
    return node.is("Identity") && node.output(0) && model->isGraphOutput(node.output(0));
  };
  // Replacing an output would otherwise also remove all that only the node's other inputs needed.
  for (const NodeId id : nodes) {
    const Node& node = model->node(id);
    if (!rewriter.contains(id) || (nodes.size() == 1 && namesOutput(node))) continue;
    rewriter.removeNode(id);
    const ValueId result = node.output(0);
    if (model->isGraphOutput(result)) NodeBuilder(rewriter, node).add("Identity", {sources.at(result)}, {}, result);
  }
  for (const auto& [result, source] : sources) {
    const Node& node = model->node(model->producer(result));
    if (!rewriter.replace(result, source) && nodes.size() == 1 && namesOutput(node)) {
      return fail("{} is needed, because the output {} must have a name of its own", model->displayName(node.id),
                  model->value(result).name);
    }
  }
  pruneConstantsOf(rewriter, nodes);
  return finishEdit(rewriter);
}

}  // namespace

Edit reconnectInput(Use input, ValueId to) {
  return editOfNode("Reconnect an input", input.node, [input, to](const ModelPtr& model, const Node& node) {
    return reconnect(model, node, input.slot, to);
  });
}

Edit deleteNodes(std::vector<NodeId> nodes) { return editOfNodes("Delete nodes", std::move(nodes), withoutNodes); }

Edit bypassNodes(std::vector<NodeId> nodes) { return editOfNodes("Bypass nodes", std::move(nodes), bypassed); }

}  // namespace onnxscope
