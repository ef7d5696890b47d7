#include "core/model/summaries.h"

#include <algorithm>

#include "core/base/text.h"

namespace onnxscope {

std::string valueName(const Model& model, ValueId value) { return value ? model.value(value).name : std::string(); }

std::vector<std::string> valueNames(const Model& model, std::span<const ValueId> values) {
  std::vector<std::string> names;
  for (const ValueId value : values) names.push_back(valueName(model, value));
  return names;
}

ElementType typeNamedBy(const Attribute& attribute) {
  const bool isNumber = attribute.kind == AttributeKind::Int && attribute.ints.size() == 1;
  const bool isType = isNumber && (attribute.name == "to" || attribute.name.ends_with("dtype"));
  return isType ? elementTypeFromNumber(attribute.ints.front()) : ElementType::Undefined;
}

std::string weightSummary(const Weight& weight) {
  const auto tensor = weight.count() <= mostElementsInSummary ? weight.read() : fail("Too long to show");
  if (!tensor) return fmt::format("{} {}", typeName(weight.type()), dimsText(weight.dims()));
  std::vector<std::string> elements;
  for (int64_t i = 0; i < tensor->count(); ++i) elements.push_back(tensor->text(i));
  const std::string values = tensor->rank() == 0 ? joined(elements) : "[" + joined(elements) + "]";
  const std::string shape = tensor->rank() > 1 ? dimsText(tensor->dims()) + " = " : "";
  return fmt::format("{} {}{}", typeName(weight.type()), shape, values);
}

std::string attributeSummary(const Attribute& attribute) {
  if (const ElementType type = typeNamedBy(attribute); type != ElementType::Undefined)
    return std::string(typeName(type));
  return attribute.tensors.size() == 1 ? weightSummary(*attribute.tensors.front()) : attributeText(attribute);
}

std::string callSummary(const Model& model, const Node& node) {
  constexpr size_t mostInputsShown = 8;
  std::vector<std::string> arguments =
      valueNames(model, std::span(node.inputs).first(std::min(node.inputs.size(), mostInputsShown)));
  if (node.inputs.size() > mostInputsShown) arguments.emplace_back("…");
  for (const Attribute& attribute : node.attributes)
    arguments.push_back(attribute.name + '=' + attributeSummary(attribute));
  return fmt::format("{}({})", node.opType, joined(arguments));
}

}  // namespace onnxscope
