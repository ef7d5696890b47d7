#include "core/passes/opset/node_step.h"

#include <algorithm>
#include <map>

#include "core/model/queries.h"
#include "core/rewrite/queries.h"
#include "core/tensor/ranking.h"

namespace onnxscope::opsets {
namespace {

bool hasNoEffect(const Attribute& attribute, const FormalAttribute* formal) {
  if (!attribute.reference.empty()) return false;
  if (attribute.name == "dilations") return std::ranges::all_of(attribute.ints, [](int64_t n) { return n == 1; });
  if (!formal || !formal->defaultValue) return false;
  const Attribute& usual = *formal->defaultValue;
  return attribute.ints == usual.ints && attribute.floats == usual.floats && attribute.strings == usual.strings;
}

// The opset from which an operator that passes values on takes that kind.
int64_t firstOpsetFor(ValueKind kind, const Node& node) {
  if (!node.is("Identity") && !node.is("If") && !node.is("Loop")) return 0;
  if (kind == ValueKind::Sequence) return node.is("Identity") ? 14 : 13;
  return kind == ValueKind::Optional ? 16 : 0;
}

}  // namespace

bool canBeWrittenIn(const Node& node, int64_t opset, int64_t older) {
  const OperatorSchema* schema = findSchema("", node.opType, older);
  const Adapter* adapter = findAdapter(node.opType, opset);
  return (schema && !schema->deprecated) || (adapter && adapter->down);
}

NodeStep::NodeStep(Rewriter& rewriter, const Model& original, NodeId id, int64_t from, int64_t to)
    : rewriter_(rewriter),
      original_(original),
      id_(id),
      from_(from),
      to_(to),
      source_(*findSchema("", node().opType, from)),
      builder_(rewriter, node()) {}

void NodeStep::convert() {
  constexpr int64_t firstWithNegativeAxes = 11;
  if (node().is("Constant") && from_ == 9 && to_ < from_) return constantToWeight();
  const std::vector<ValueId> inputsBefore = node().inputs;
  if (from_ == firstWithNegativeAxes && to_ < from_) countAxesFromTheFront();
  if (const Adapter* adapter = findAdapter(node().opType, std::max(from_, to_)))
    if (const auto adapt = to_ > from_ ? adapter->up : adapter->down) adapt(*this);
  const OperatorSchema* target = findSchema("", node().opType, to_);
  if (!target || target->deprecated) refuse("opset {} has no such operator", to_);
  fitAttributes(*target);
  fitInputsAndOutputs(*target);
  checkTypes(*target);
  for (const ValueId input : inputsBefore) rewriter_.prune(input);
}

// Before opset 9 a Constant holds only floats, while a weight holds anything.
void NodeStep::constantToWeight() {
  const ValueId output = node().output(0);
  const WeightPtr data = rewriter_.constant(output);
  if (!data || isFloating(data->type()) || rewriter_.isOutput(output)) return;
  rewriter_.replace(output, rewriter_.addConstant(node().graph, rewriter_.value(output).name, data));
  rewriter_.removeNode(id_);
}

void NodeStep::countAxesFromTheFront() {
  if (node().is("OneHot") || node().is("TopK")) return;
  for (Attribute axes : std::vector(node().attributes)) {
    if (axes.name != "axis" && axes.name != "axes") continue;
    if (std::ranges::none_of(axes.ints, [](int64_t axis) { return axis < 0; })) continue;
    const int64_t count = rank() + (node().is("Unsqueeze") ? std::ssize(axes.ints) : 0);
    for (int64_t& axis : axes.ints) axis += axis < 0 ? count : 0;
    set(std::move(axes));
  }
}

void NodeStep::fitAttributes(const OperatorSchema& target) {
  for (const Attribute& own : std::vector(node().attributes)) {
    if (formalAttribute(&target, own.name)) continue;
    if (!hasNoEffect(own, formalAttribute(&source_, own.name)))
      refuse("it has {} = {}, and opset {} has no such attribute", own.name, attributeText(own), to_);
    remove(own.name);
  }
  for (const FormalAttribute& formal : target.attributes) {
    if (node().attribute(formal.name)) continue;
    const FormalAttribute* before = formalAttribute(&source_, formal.name);
    if (before && before->defaultValue && !hasNoEffect(*before->defaultValue, &formal)) {
      set(*before->defaultValue);
    } else if (formal.required) {
      refuse("opset {} needs its attribute {}", to_, formal.name);
    }
  }
}

void NodeStep::fitInputsAndOutputs(const OperatorSchema& target) {
  using Presence = FormalParameter::Presence;
  for (int slot = 0; slot < std::ssize(node().inputs); ++slot)
    if (node().input(slot) && !target.input(slot)) refuse("opset {} does not have its {}", to_, inputName(slot));
  for (int slot = 0; slot < std::ssize(target.inputs); ++slot)
    if (!node().input(slot) && target.inputs[slot].presence == Presence::Required)
      refuse("opset {} needs its input {}", to_, target.inputs[slot].name);
  if (!target.input(target.inputs.size())) dropInputsFrom(static_cast<int>(target.inputs.size()));
  if (!target.output(target.outputs.size())) dropOutputsFrom(static_cast<int>(target.outputs.size()));
}

void NodeStep::checkTypes(const OperatorSchema& target) const {
  std::map<std::string_view, ElementType> bound;
  const auto check = [&](ValueId id, const FormalParameter* formal) {
    if (!id || !formal) return;
    const ValueShape& shape = rewriter_.shape(id);
    if (to_ < firstOpsetFor(shape.kind, node())) refuse("in opset {} it takes only tensors", to_);
    if (shape.kind != ValueKind::Tensor || shape.element == ElementType::Undefined) return;
    if (!takesType(formal, shape.element))
      refuse("in opset {} its {} cannot be {}", to_, formal->name, typeName(shape.element));
    const ElementType first = bound.try_emplace(formal->typeVariable, shape.element).first->second;
    if (formal->homogeneous && first != shape.element)
      refuse("in opset {} it cannot mix {} and {}", to_, typeName(first), typeName(shape.element));
  };
  for (size_t slot = 0; slot < node().inputs.size(); ++slot) check(node().inputs[slot], target.input(slot));
  for (size_t slot = 0; slot < node().outputs.size(); ++slot) check(node().outputs[slot], target.output(slot));
}

bool NodeStep::wasOriginally(std::string_view opType) const {
  return original_.contains(id_) && original_.node(id_).is(opType);
}

void NodeStep::setOperator(std::string opType) { rewriter_.editor().node(id_).opType = std::move(opType); }

std::optional<Attribute> NodeStep::attribute(std::string_view name) const {
  const Attribute* own = node().attribute(name);
  const FormalAttribute* formal = formalAttribute(&source_, name);
  if (!own) return formal ? formal->defaultValue : std::nullopt;
  if (!own->reference.empty()) refuse("its {} is given by the caller of its function, and has to be rewritten", name);
  if (!formal || own->kind != formal->kind) refuse("its attribute {} is not valid in opset {}", name, from_);
  return *own;
}

int64_t NodeStep::integer(std::string_view name) const {
  const std::optional<Attribute> found = attribute(name);
  if (!found) refuse("it lacks the attribute {}", name);
  return found->ints.at(0);
}

std::string NodeStep::text(std::string_view name) const { return attribute(name).value().strings.at(0); }

void NodeStep::set(Attribute attribute) { rewriter_.editor().node(id_).setAttribute(std::move(attribute)); }

void NodeStep::remove(std::string_view name) {
  if (!node().attribute(name)) return;
  std::erase_if(rewriter_.editor().node(id_).attributes, [&](const Attribute& own) { return own.name == name; });
}

std::string NodeStep::inputName(int slot) const {
  return "input " + (source_.input(slot) ? source_.input(slot)->name : std::to_string(slot));
}

int64_t NodeStep::rank(int slot) const {
  if (!shape(slot).shape) refuse("opset {} needs the rank of its {}, which is not known", to_, inputName(slot));
  return std::ssize(*shape(slot).shape);
}

ElementType NodeStep::type(int slot) const {
  if (shape(slot).element == ElementType::Undefined)
    refuse("opset {} needs the type of its {}, which is not known", to_, inputName(slot));
  return shape(slot).element;
}

bool NodeStep::isConstant(int slot) const {
  const ValueShape& known = shape(slot);
  return rewriter_.constant(node().input(slot)) ||
         (isWhole(known.element) && known.dims() && rewrite::knownIntegers(known));
}

Tensor NodeStep::constant(int slot) const {
  if (!isConstant(slot)) refuse("opset {} needs a constant for its {}, which is computed or fed", to_, inputName(slot));
  if (const WeightPtr weight = rewriter_.constant(node().input(slot))) return orThrow(weight->read());
  return Tensor::of(*shape(slot).dims(), *rewrite::knownIntegers(shape(slot)));
}

std::vector<float> NodeStep::floats(int slot) const {
  const Tensor numbers = constant(slot);
  if (numbers.type() == ElementType::String) refuse("its {} holds no numbers", inputName(slot));
  return floatsOf(numbers, 0, numbers.count());
}

void NodeStep::setInput(int slot, ValueId to) { rewriter_.setInput({id_, slot}, to); }

void NodeStep::dropInputsFrom(int slot) {
  if (slot < std::ssize(node().inputs)) rewriter_.setInputs(id_, {node().inputs.begin(), node().inputs.begin() + slot});
}

void NodeStep::dropOutputsFrom(int slot) {
  if (slot >= std::ssize(node().outputs)) return;
  for (int dropped = slot; dropped < std::ssize(node().outputs); ++dropped) {
    if (rewriter_.isRead(node().outputs[dropped]))
      refuse("its output {} is in use, and is not the same in opset {}", rewriter_.value(node().outputs[dropped]).name,
             to_);
    rewriter_.setOutput(id_, dropped, {});
  }
  rewriter_.editor().node(id_).outputs.resize(slot);
}

void NodeStep::wrapOutput(const std::function<void(ValueId, ValueId)>& after) {
  const ValueId output = node().output(0);
  if (!output) refuse("it has no output");
  after(rewriter_.detach(output), output);
}

void NodeStep::listToInput(std::string_view name, int slot) {
  if (const std::optional<Attribute> list = attribute(name)) setInput(slot, builder_.list(list->ints));
  remove(name);
}

void NodeStep::inputToList(int slot, std::string name) {
  if (!node().input(slot)) return;
  set(Attribute::ofInts(std::move(name), constant(slot).integers()));
  setInput(slot, ValueId{});
}

}  // namespace onnxscope::opsets
