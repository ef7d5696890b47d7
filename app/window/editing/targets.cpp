#include "app/window/editing/targets.h"

#include <algorithm>

#include "app/document/document.h"
#include "app/style/text.h"
#include "core/diagnose/wording.h"
#include "core/model/schema.h"
#include "core/model/traversal.h"
#include "core/ops/boundary.h"
#include "core/passes/by_hand/literals.h"

namespace onnxscope {

std::vector<ValueId> selectedResults(const Document& document) {
  const Model& model = *document.model();
  std::vector<ValueId> values;
  std::set<ValueId> seen;
  const auto add = [&](const std::vector<ValueId>& more) {
    std::ranges::copy_if(more, std::back_inserter(values), [&](ValueId id) { return seen.insert(id).second; });
  };
  if (!document.selected().modules.empty()) add(ops::boundaryOf(model, document.selectedNodes()).outputs);
  for (const Selection part : document.selected().parts) add(selectedTensors(model, part));
  return values;
}

std::vector<NodeId> selectedOfOneOperator(const Document& document) {
  const Model& model = *document.model();
  std::vector<NodeId> nodes;
  if (!document.selected().modules.empty()) return nodes;
  for (const Selection part : document.selected().parts) {
    if (!part.node) return {};
    nodes.push_back(part.node);
    const Node& first = model.node(nodes.front());
    if (model.node(part.node).opType != first.opType || model.node(part.node).domain != first.domain) return {};
  }
  return nodes;
}

std::vector<ValueId> selectedTensors(const Model& model, Selection selection) {
  std::vector<ValueId> values =
      model.contains(selection.node) ? model.node(selection.node).outputs : std::vector{selection.value};
  std::erase_if(values, [&](ValueId id) { return !model.contains(id); });
  return values;
}

std::vector<ValueId> selectedConstants(const Model& model, Selection selection, bool smallOnly) {
  std::vector<ValueId> values = selectedTensors(model, selection);
  if (model.contains(selection.node)) std::ranges::copy(model.node(selection.node).inputs, std::back_inserter(values));
  std::erase_if(values, [&](ValueId id) {
    const WeightPtr weight = id ? model.storedData(id) : nullptr;
    return !weight || (smallOnly && weight->count() > mostEditableElements);
  });
  return values;
}

std::vector<Use> selectedInputs(const Model& model, Selection selection) {
  if (model.contains(selection.value)) return {model.uses(selection.value).begin(), model.uses(selection.value).end()};
  std::vector<Use> inputs;
  if (!model.contains(selection.node)) return inputs;
  const Node& node = model.node(selection.node);
  size_t count = node.inputs.size();
  if (const OperatorSchema* schema = findSchema(model, node)) {
    count = std::max(count + (schema->input(count) ? 1 : 0), schema->inputs.size());
  }
  for (size_t slot = 0; slot < count; ++slot) inputs.push_back({node.id, static_cast<int>(slot)});
  return inputs;
}

QString selectionText(const Model& model, Selection selection) {
  return qs(selection.node ? nodeText(model, selection.node) : model.value(selection.value).name);
}

QString inputText(const Model& model, Use input) {
  const OperatorSchema* schema = findSchema(model, model.node(input.node));
  const FormalParameter* formal = schema ? schema->input(input.slot) : nullptr;
  const bool named = formal && formal->presence != FormalParameter::Presence::Variadic;
  return qs(
      fmt::format("input {} of {}", named ? formal->name : std::to_string(input.slot), model.displayName(input.node)));
}

QStringList tensorNames(const Model& model, GraphId graph) {
  QStringList names;
  for (const ValueId id : model.allValues()) {
    if (!model.isDangling(id) && isInScope(model, id, graph)) names << qs(model.value(id).name);
  }
  return names;
}

Result<ValueId> tensorNamed(const Model& model, const QString& name, GraphId graph) {
  for (const QString& spelling : {name, name.trimmed()}) {
    if (const ValueId id = findInScope(model, spelling.toStdString(), graph)) return id;
  }
  // One that is out of reach is left for the edit to refuse, with its reason.
  if (const ValueId id = model.findValue(name.toStdString())) return id;
  return fail("No tensor is named {}", name.toStdString());
}

}  // namespace onnxscope
