#include "providers/eigen/kernels/call.h"

#include "core/base/text.h"
#include "core/model/schema.h"

namespace onnxscope::eigen {
namespace {

[[noreturn]] void rejectMissing(const char* name) { reject("the attribute {} is required", name); }

}  // namespace

std::string shown(const Operand& operand) {
  const auto& [call, slot] = operand;
  if (!call.has(slot)) return call.inputName(slot);
  return fmt::format("{} ({})", call.inputName(slot), datumText(call.inputs[slot]));
}

std::string Call::inputName(size_t slot) const {
  const FormalParameter* formal = schema ? schema->input(slot) : nullptr;
  if (formal && formal->presence != FormalParameter::Presence::Variadic) return formal->name;
  return fmt::format("input {}", slot);
}

const Tensor& Call::input(size_t slot) const {
  require(has(slot), "{} is required", operand(slot));
  require(inputs[slot].isTensor(), "{} must be a tensor", operand(slot));
  return inputs[slot].tensor;
}

const Tensor& Call::inputOfRank(size_t slot, int rank) const {
  require(input(slot).rank() == rank, "{} must have rank {}", operand(slot), rank);
  return input(slot);
}

const Tensor& Call::inputOfLeastRank(size_t slot, int rank) const {
  require(input(slot).rank() >= rank, "{} must have rank {} or more", operand(slot), rank);
  return input(slot);
}

const Tensor& Call::inputOfShape(size_t slot, const Dims& dims) const {
  require(input(slot).dims() == dims, "{} must be {} to go with {}", operand(slot), dims, operand(0));
  return input(slot);
}

Tensor Call::takeInput(size_t slot) {
  Tensor tensor = input(slot);
  inputs[slot] = {};
  return tensor;
}

std::vector<Datum>& Call::sequence(size_t slot) {
  require(has(slot) && inputs[slot].kind == Datum::Kind::Sequence, "{} must be a sequence", operand(slot));
  std::vector<Datum>& items = inputs[slot].items;
  // Its items are all of one kind, and a look at each would make a Loop that appends quadratic.
  require(items.empty() || items.front().isTensor(), "{} must hold tensors", operand(slot));
  return items;
}

const Tensor& Call::single(size_t slot) const {
  require(input(slot).count() == 1, "{} must have exactly one element", operand(slot));
  return input(slot);
}

Dims Call::list(size_t slot) const {
  require(input(slot).rank() <= 1, "{} must be a list, of rank 1", operand(slot));
  return input(slot).integers();
}

std::optional<Dims> Call::listOrAttribute(size_t slot, const char* name) const {
  if (has(slot)) return list(slot);
  return node.intsAttribute(name);
}

const Attribute* Call::attribute(const char* name) const { return node.attribute(name); }

int64_t Call::integer(const char* name, std::optional<int64_t> fallback) const {
  if (const auto value = node.intAttribute(name)) return *value;
  if (!fallback) rejectMissing(name);
  return *fallback;
}

int64_t Call::positive(const char* name, std::optional<int64_t> fallback) const {
  const int64_t value = integer(name, fallback);
  require(value > 0, "{} is {}, but must be 1 or more", name, value);
  return value;
}

double Call::real(const char* name, double fallback) const {
  const std::optional<float> value = node.floatAttribute(name);
  return value ? *value : fallback;
}

Dims Call::integers(const char* name, Dims fallback) const {
  const Attribute* found = attribute(name);
  if (found && !found->ints.empty()) return found->ints;
  return fallback;
}

std::vector<float> Call::reals(const char* name) const {
  return attribute(name) ? attribute(name)->floats : std::vector<float>{};
}

std::string Call::text(const char* name) const { return node.stringAttribute(name).value_or(""); }

std::vector<std::string> Call::texts(const char* name) const {
  return attribute(name) ? attribute(name)->strings : std::vector<std::string>{};
}

std::string_view Call::choice(const char* name, std::initializer_list<std::string_view> options) const {
  const std::string value = text(name);
  for (const std::string_view option : options) {
    if (value.empty() || value == option) return option;
  }
  reject("{} is \"{}\", but must be {}", name, value,
         listed(std::vector<std::string>(options.begin(), options.end()), "or", options.size()));
}

ElementType Call::elementType(const char* name, ElementType fallback) const {
  const int64_t number = integer(name, 0);
  const ElementType type = number == 0 ? fallback : elementTypeFromNumber(number);
  require(type != ElementType::Undefined, "{} is {}, which is not the number of an element type", name, number);
  return type;
}

bool Call::wants(size_t slot) const { return static_cast<bool>(node.output(slot)); }

void Call::output(size_t slot, Datum value) {
  if (slot < outputs.size()) outputs[slot] = std::move(value);
}

void Call::output(Tensor value) { output(0, std::move(value)); }

void Call::output(const Tensor& value, ElementType type) { output(converted(value, type)); }

}  // namespace onnxscope::eigen
