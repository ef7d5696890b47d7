#include <algorithm>

#include "core/model/model.h"

namespace onnxscope {
namespace {

const Attribute* valued(const Node& node, std::string_view name, AttributeKind kind) {
  const Attribute* found = node.attribute(name);
  return found && found->kind == kind && found->reference.empty() ? found : nullptr;
}

template <class T>
std::optional<T> single(const Attribute* attribute, std::vector<T> Attribute::* values) {
  if (!attribute || (attribute->*values).empty()) return std::nullopt;
  return (attribute->*values).front();
}

}  // namespace

const Attribute* Node::attribute(std::string_view attributeName) const {
  const auto found = std::ranges::find(attributes, attributeName, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::optional<int64_t> Node::intAttribute(std::string_view attributeName) const {
  return single(valued(*this, attributeName, AttributeKind::Int), &Attribute::ints);
}

std::optional<float> Node::floatAttribute(std::string_view attributeName) const {
  return single(valued(*this, attributeName, AttributeKind::Float), &Attribute::floats);
}

std::optional<std::string> Node::stringAttribute(std::string_view attributeName) const {
  return single(valued(*this, attributeName, AttributeKind::String), &Attribute::strings);
}

std::optional<std::vector<int64_t>> Node::intsAttribute(std::string_view attributeName) const {
  const Attribute* found = valued(*this, attributeName, AttributeKind::Ints);
  return found ? std::optional(found->ints) : std::nullopt;
}

GraphId Node::graphAttribute(std::string_view attributeName) const {
  return single(valued(*this, attributeName, AttributeKind::Graph), &Attribute::graphs).value_or(GraphId{});
}

std::vector<GraphId> Node::subgraphs() const {
  std::vector<GraphId> all;
  for (const Attribute& each : attributes) all.insert(all.end(), each.graphs.begin(), each.graphs.end());
  return all;
}

void Node::setAttribute(Attribute replacement) {
  const auto found = std::ranges::find(attributes, replacement.name, &Attribute::name);
  (found == attributes.end() ? attributes.emplace_back() : *found) = std::move(replacement);
}

}  // namespace onnxscope
