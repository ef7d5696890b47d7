#include "core/passes/by_hand/literals.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/trimmed.h"
#include "core/feeds/json_feed.h"
#include "core/model/queries.h"
#include "core/model/summaries.h"

namespace onnxscope {
namespace {

// People leave brackets out, paste tuples, and write numbers that JSON forbids (".5", "-inf"), so those are quoted.
std::string asJson(std::string_view text) {
  if (text.find_first_of("\"{") != std::string_view::npos) return std::string(text);
  std::string json;
  bool separate = false;
  bool isList = false;
  int depth = 0;
  for (size_t i = 0; i < text.size();) {
    const size_t end = std::min(text.find_first_of("[](), \t\r\n", i), text.size());
    const char c = text[i];
    if (end > i || c == '[' || c == '(') {
      isList |= separate && depth == 0;
      json += (separate ? "," : "") + (end > i ? pythonQuoted(text.substr(i, end - i)) : "[");
      separate = end > i;
      depth += end > i ? 0 : 1;
    } else if (c == ']' || c == ')') {
      json += ']';
      separate = true;
      --depth;
    }
    i = std::max(end, i + 1);
  }
  return isList ? "[" + json + "]" : json;
}

ElementType typeOfLiteral(std::string_view text) {
  if (text.find('"') != std::string_view::npos) return ElementType::String;
  if (text.find("rue") != std::string_view::npos || text.find("alse") != std::string_view::npos)
    return ElementType::Bool;
  const bool whole = text.find_first_not_of("0123456789+-[](), \t\r\n") == std::string_view::npos;
  return whole ? ElementType::Int64 : ElementType::Float32;
}

std::string listText(const Tensor& tensor, size_t axis, int64_t& next) {
  if (axis == tensor.dims().size()) {
    const std::string element = tensor.text(next++);
    return tensor.type() == ElementType::String ? pythonQuoted(element) : element;
  }
  std::vector<std::string> items;
  for (int64_t i = 0; i < tensor.dims()[axis]; ++i) items.push_back(listText(tensor, axis + 1, next));
  return "[" + joined(items) + "]";
}

AttributeKind kindOfLiteral(std::string_view text) {
  const auto tensor = parseTensorText(text);
  if (!tensor) return text.starts_with('[') ? AttributeKind::Floats : AttributeKind::String;
  const bool isList = tensor->rank() == 1;
  if (tensor->rank() > 1) return AttributeKind::Tensor;
  if (tensor->type() == ElementType::String) return isList ? AttributeKind::Strings : AttributeKind::String;
  if (isFloating(tensor->type())) return isList ? AttributeKind::Floats : AttributeKind::Float;
  return isList ? AttributeKind::Ints : AttributeKind::Int;
}

Result<Tensor> listOf(std::string_view text, ElementType type, bool single) {
  auto tensor = parseJsonTensor(asJson(text), type);
  if (tensor && tensor->rank() > (single ? 0 : 1)) return fail("{} is a list{}", text, single ? "" : " of lists");
  return tensor;
}

Result<> fill(Attribute& attribute, std::string_view text) {
  const bool single = attribute.kind <= AttributeKind::String;
  switch (attribute.kind) {
    case AttributeKind::Int:
      if (const auto type = elementTypeFromName(text)) {
        attribute.ints = {static_cast<int64_t>(*type)};
        return {};
      }
      [[fallthrough]];
    case AttributeKind::Ints:
      return listOf(text, ElementType::Int64, single).map([&](const Tensor& list) {
        attribute.ints = list.integers();
      });
    case AttributeKind::Float:
    case AttributeKind::Floats:
      return listOf(text, ElementType::Float32, single).map([&](const Tensor& list) {
        attribute.floats.assign(list.as<float>().begin(), list.as<float>().end());
      });
    case AttributeKind::String:
      if (!text.starts_with('"')) {
        attribute.strings = {std::string(text)};
        return {};
      }
      [[fallthrough]];
    case AttributeKind::Strings:
      return listOf(text, ElementType::String, single).map([&](const Tensor& list) {
        attribute.strings.assign(list.as<std::string>().begin(), list.as<std::string>().end());
      });
    case AttributeKind::Tensor:
      return parseTensorText(text).map([&](const Tensor& tensor) { attribute.tensors = {Weight::of(tensor)}; });
    default: return fail("that cannot be typed in");
  }
}

}  // namespace

Result<Tensor> parseTensorText(std::string_view text, ElementType type) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(" [("));
  if (const auto named = elementTypeFromName(word)) {
    type = *named;
    text = trimmed(text.substr(word.size()));
  }
  if (text.empty()) return fail("Type a number or a list; [] is an empty one");
  if (type == ElementType::Undefined) type = typeOfLiteral(text);
  auto tensor = parseJsonTensor(asJson(text), type);
  if (!tensor) return fail("That does not read as {}: {}", typeName(type), tensor.error().message);
  return tensor;
}

std::string editableText(const Tensor& tensor) {
  if (tensor.count() == 0 && tensor.rank() > 1) {
    return fmt::format(R"({{"shape": {}, "data": []}})", dimsText(tensor.dims()));
  }
  int64_t next = 0;
  return listText(tensor, 0, next);
}

Result<Attribute> parseAttribute(std::string name, AttributeKind kind, std::string_view text) {
  text = trimmed(text);
  Attribute attribute{.name = std::move(name), .kind = kind == AttributeKind::Undefined ? kindOfLiteral(text) : kind};
  const auto filled = text.empty() ? fail("nothing is typed") : fill(attribute, text);
  if (!filled)
    return fail("{} must be {}: {}", attribute.name, attributeKindText(attribute.kind), filled.error().message);
  return attribute;
}

std::optional<std::string> editableText(const Attribute& attribute) {
  const auto items = std::ssize(attribute.ints) + std::ssize(attribute.floats) + std::ssize(attribute.strings) +
                     std::ssize(attribute.tensors);
  const bool single = attribute.kind <= AttributeKind::Tensor;
  if (!attribute.reference.empty() || items > mostEditableElements || (single && items != 1)) return std::nullopt;
  const Dims dims = single ? Dims{} : Dims{items};
  switch (attribute.kind) {
    case AttributeKind::Int:
      if (typeNamedBy(attribute) != ElementType::Undefined) return attributeSummary(attribute);
      [[fallthrough]];
    case AttributeKind::Ints: return editableText(Tensor::of(dims, attribute.ints));
    case AttributeKind::Float:
    case AttributeKind::Floats: return editableText(Tensor::of(dims, attribute.floats));
    case AttributeKind::String:
      if (const std::string& text = attribute.strings.front();
          !text.empty() && text == trimmed(text) && !text.starts_with('"')) {
        return text;
      }
      [[fallthrough]];
    case AttributeKind::Strings: return editableText(Tensor::ofStrings(dims, attribute.strings));
    case AttributeKind::Tensor: {
      const std::optional<Tensor> tensor = readIfSmall(attribute.tensors.front(), mostEditableElements);
      if (!tensor) return std::nullopt;
      return fmt::format("{} {}", typeName(tensor->type()), editableText(*tensor));
    }
    default: return std::nullopt;
  }
}

std::string_view attributeKindText(AttributeKind kind) {
  switch (kind) {
    case AttributeKind::Int: return "a whole number";
    case AttributeKind::Ints: return "a list of whole numbers";
    case AttributeKind::Float: return "a number";
    case AttributeKind::Floats: return "a list of numbers";
    case AttributeKind::String: return "a word";
    case AttributeKind::Strings: return "a list of words";
    case AttributeKind::Tensor: return "a tensor, such as float32 [0]";
    case AttributeKind::Graph: return "a graph";
    default: return "a value that cannot be typed in";
  }
}

}  // namespace onnxscope
