#include "providers/api/references.h"

#include <algorithm>
#include <utility>

namespace onnxscope {

bool hasReferences(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const Attribute& attribute) { return !attribute.reference.empty(); });
}

Node withReferencesBound(Node node, const Node* caller, const FunctionHeader* function) {
  std::vector<Attribute> attributes = std::exchange(node.attributes, {});
  for (const Attribute& attribute : attributes) {
    const Attribute* source = &attribute;
    if (!attribute.reference.empty()) source = caller ? caller->attribute(attribute.reference) : nullptr;
    if (!source && function) {
      const auto fallback = std::ranges::find(function->attributeDefaults, attribute.reference, &Attribute::name);
      if (fallback != function->attributeDefaults.end()) source = &*fallback;
    }
    if (source) node.attributes.emplace_back(*source).name = attribute.name;
  }
  return node;
}

}  // namespace onnxscope
