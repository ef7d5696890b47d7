#include "core/passes/lowering/builder.h"

#include <algorithm>
#include <ranges>

#include "core/base/guarded.h"

namespace onnxscope::lowering {

Var Builder::var(ValueId id) {
  if (!id) return {this};
  ElementType type = rewriter.shape(id).element;
  // After an unknown operator the stored shape is a mere claim, but runtimes check the stored type.
  if (type == ElementType::Undefined) type = rewriter.value(id).declared.element;
  if (const WeightPtr weight = rewriter.constant(id)) type = weight->type();
  require(type != ElementType::Undefined, "an element type is unknown");
  return {this, id, type};
}

Var Builder::optionalInput(size_t slot) {
  seenInputs_.insert(slot);
  return var(node.input(slot));
}

Var Builder::input(size_t slot) {
  require(static_cast<bool>(node.input(slot)), "an input is missing");
  return optionalInput(slot);
}

Vars Builder::inputs() {
  Vars all;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) all.push_back(input(slot));
  require(!all.empty(), "an input is missing");
  return all;
}

const Attribute* Builder::attribute(std::string_view name, AttributeKind kind) {
  seenAttributes_.emplace(name);
  const Attribute* found = node.attribute(name);
  require(!found || found->kind == kind, "an attribute is of the wrong kind");
  return found;
}

int64_t Builder::integer(std::string_view name, int64_t absent) {
  return attribute(name, AttributeKind::Int) ? node.intAttribute(name).value_or(absent) : absent;
}

float Builder::real(std::string_view name, float absent) {
  return attribute(name, AttributeKind::Float) ? node.floatAttribute(name).value_or(absent) : absent;
}

std::string Builder::text(std::string_view name, std::string absent) {
  return attribute(name, AttributeKind::String) ? node.stringAttribute(name).value_or(absent) : absent;
}

Dims Builder::integers(std::string_view name, Dims absent) {
  const Attribute* found = attribute(name, AttributeKind::Ints);
  if (found != nullptr) return found->ints;
  return absent;
}

std::vector<float> Builder::reals(std::string_view name) {
  const Attribute* found = attribute(name, AttributeKind::Floats);
  return found ? found->floats : std::vector<float>();
}

std::vector<std::string> Builder::texts(std::string_view name) {
  const Attribute* found = attribute(name, AttributeKind::Strings);
  return found ? found->strings : std::vector<std::string>();
}

std::vector<Attribute> Builder::attributes(std::initializer_list<std::string_view> names) {
  std::vector<Attribute> found;
  for (const std::string_view name : names) {
    seenAttributes_.emplace(name);
    if (const Attribute* one = node.attribute(name)) found.push_back(*one);
  }
  return found;
}

Var Builder::added(ValueId id, ElementType type) {
  added_.push_back(id);
  return {this, id, type};
}

Var Builder::add(std::string opType, const Vars& operands, std::vector<Attribute> settings, ElementType type) {
  std::vector<ValueId> ids;
  for (const Var& operand : operands) ids.push_back(operand.id);
  while (!ids.back()) ids.pop_back();
  return added(site.add(std::move(opType), std::move(ids), std::move(settings)),
               type == ElementType::Undefined ? operands.front().type : type);
}

Var Builder::addWithList(std::string opType, Var x, const Dims& axes, std::vector<Attribute> settings) {
  return added(site.addWithList(std::move(opType), x.id, "axes", axes, std::move(settings)), x.type);
}

Var Builder::constant(WeightPtr weight) {
  const ElementType type = weight->type();
  const std::string name = (node.name.empty() ? node.opType : node.name) + "_constant";
  return added(rewriter.addConstant(node.graph, name, std::move(weight)), type);
}

Var Builder::number(double value, ElementType type) {
  Var& known = numbers_[{value, type}];
  if (!known) known = constant(orThrow(Tensor::of<double>({}, {value}).cast(type)));
  return known;
}

void Builder::replaceOutputs(const Vars& results) {
  if (results.empty()) return;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot)
    require(!node.inputs[slot] || seenInputs_.contains(slot), "it has an input that is not handled");
  for (const Attribute& each : node.attributes)
    require(seenAttributes_.contains(each.name), "it has an attribute that is not handled");
  for (size_t slot = 0; slot < node.outputs.size(); ++slot)
    require(!isRead(slot) || (slot < results.size() && results[slot]), "it has an output that is not handled");

  for (size_t slot = 0; slot < node.outputs.size(); ++slot)
    if (isRead(slot)) rewriter.replace(node.outputs[slot], results[slot].id);
  if (!rewriter.contains(node.id)) return;
  for (const ValueId output : node.outputs) rewriter.prune(output);
}

void Builder::removeUnread() {
  for (const ValueId id : std::views::reverse(added_)) rewriter.prune(id);
}

Lowering byFormula(std::string_view title, const std::vector<std::string>& operators, Formula formula,
                   std::string_view assumption, int64_t leastOpset) {
  std::optional<rewrite::Pattern> pattern;
  for (const std::string& name : operators) pattern = pattern ? *pattern | rewrite::op(name) : rewrite::op(name);
  const auto rewrite = [formula = std::move(formula)](rewrite::Site& site) {
    Builder builder(site);
    rewrite::Replacement outcome = rewrite::rewired;
    try {
      builder.replaceOutputs(formula(builder));
    } catch (const Refusal& refused) {
      outcome = rewrite::refusal(refused.reason);
    }
    builder.removeUnread();
    return outcome;
  };
  return {{title, pattern.value_or(rewrite::any()), rewrite, leastOpset}, assumption};
}

}  // namespace onnxscope::lowering
