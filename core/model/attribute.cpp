#include "core/model/attribute.h"

#include "core/base/text.h"

namespace onnxscope {
namespace {

std::string weightText(const WeightPtr& weight) {
  const std::string shape = fmt::format("{} {}", typeName(weight->type()), dimsText(weight->dims()));
  return weight->isSparse() ? "sparse " + shape : shape;
}

// With a point, so that it does not read as an integer.
std::string floatText(float value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

template <class T, class Text>
std::string itemsText(const std::vector<T>& items, bool isList, size_t most, Text text) {
  if (!isList) return items.empty() ? "" : text(items.front());
  std::vector<std::string> shown;
  for (size_t i = 0; i < items.size() && i < most; ++i) shown.push_back(text(items[i]));
  if (items.size() > most) shown.push_back(fmt::format("… {} more", items.size() - most));
  return '[' + joined(shown) + ']';
}

}  // namespace

Attribute Attribute::ofInt(std::string name, int64_t value) {
  return {.name = std::move(name), .kind = AttributeKind::Int, .ints = {value}};
}

Attribute Attribute::ofInts(std::string name, std::vector<int64_t> values) {
  return {.name = std::move(name), .kind = AttributeKind::Ints, .ints = std::move(values)};
}

Attribute Attribute::ofFloat(std::string name, float value) {
  return {.name = std::move(name), .kind = AttributeKind::Float, .floats = {value}};
}

Attribute Attribute::ofString(std::string name, std::string value) {
  return {.name = std::move(name), .kind = AttributeKind::String, .strings = {std::move(value)}};
}

Attribute Attribute::ofTensor(std::string name, Tensor value) {
  return {.name = std::move(name), .kind = AttributeKind::Tensor, .tensors = {Weight::of(std::move(value))}};
}

std::string attributeText(const Attribute& attribute, size_t most) {
  using enum AttributeKind;
  if (!attribute.reference.empty()) return '@' + attribute.reference;
  const AttributeKind kind = attribute.kind;
  switch (kind) {
    case Int:
    case Ints: return itemsText(attribute.ints, kind == Ints, most, [](int64_t n) { return std::to_string(n); });
    case Float:
    case Floats: return itemsText(attribute.floats, kind == Floats, most, floatText);
    case String:
    case Strings:
      return itemsText(attribute.strings, kind == Strings, most,
                       [](const std::string& text) { return '"' + printable(text) + '"'; });
    case Tensor:
    case SparseTensor:
    case Tensors:
    case SparseTensors: return itemsText(attribute.tensors, kind == Tensors || kind == SparseTensors, most, weightText);
    case Type:
    case Types: return itemsText(attribute.types, kind == Types, most, declaredTypeText);
    case Graph: return "graph";
    case Graphs: return counted(std::ssize(attribute.graphs), "graph");
    case Undefined: break;
  }
  return "no value";
}

}  // namespace onnxscope
