#include <algorithm>

#include "core/base/text.h"
#include "core/diff/findings.h"

namespace onnxscope {

std::string diff::weightSummary(const Weight& weight) {
  constexpr int64_t mostElementsShown = 8;
  const auto tensor = weight.count() <= mostElementsShown ? weight.read() : fail("Too long to show");
  if (!tensor) return fmt::format("{} {}", typeName(weight.type()), dimsText(weight.dims()));
  std::vector<std::string> elements;
  for (int64_t i = 0; i < tensor->count(); ++i) elements.push_back(tensor->text(i));
  const std::string values = tensor->rank() == 0 ? joined(elements) : "[" + joined(elements) + "]";
  const std::string shape = tensor->rank() > 1 ? dimsText(tensor->dims()) + " = " : "";
  return fmt::format("{} {}{}", typeName(weight.type()), shape, values);
}

std::string diff::attributeSummary(const Node& node, const Attribute& attribute) {
  if (node.is("Cast") && attribute.name == "to" && attribute.ints.size() == 1)
    return std::string(typeName(elementTypeFromNumber(attribute.ints.front())));
  return attribute.tensors.size() == 1 ? weightSummary(*attribute.tensors.front()) : attributeText(attribute);
}

std::string diff::callSummary(const Model& model, const Node& node) {
  constexpr size_t mostInputsShown = 8;
  std::vector<std::string> arguments;
  for (const ValueId input : std::span(node.inputs).first(std::min(node.inputs.size(), mostInputsShown)))
    arguments.push_back(input ? model.value(input).name : "");
  if (node.inputs.size() > mostInputsShown) arguments.emplace_back("…");
  for (const Attribute& attribute : node.attributes)
    arguments.push_back(attribute.name + '=' + attributeSummary(node, attribute));
  return fmt::format("{}({})", node.opType, joined(arguments));
}

std::string_view kindName(ModelChange::Kind kind) {
  constexpr std::array names{"interface", "added", "removed", "replaced", "attribute", "weight", "rewired"};
  return names.at(static_cast<size_t>(kind));
}

std::string ModelDiff::summary() const {
  using enum ModelChange::Kind;
  if (changes.empty()) return unread.empty() ? "No difference" : "No difference in what could be read";
  std::vector<std::string> parts;
  const auto add = [&](ModelChange::Kind kind, std::string_view one, std::string_view several) {
    if (const auto count = std::ranges::count(changes, kind, &ModelChange::kind); count > 0)
      parts.push_back(counted(count, one, several));
  };
  add(Interface, "change of the interface", "changes of the interface");
  add(Added, "added", "added");
  add(Removed, "removed", "removed");
  add(Replaced, "replaced", "replaced");
  add(Attribute, "attribute changed", "attributes changed");
  add(Weight, "weight changed", "weights changed");
  add(Rewired, "rewired", "rewired");
  return joined(parts);
}

std::string ModelDiff::placeOf(const ModelChange& change) const {
  if (change.inAfter.node) return after->displayName(change.inAfter.node);
  if (change.inBefore.node) return before->displayName(change.inBefore.node);
  if (change.inAfter.value) return after->value(change.inAfter.value).name;
  return change.inBefore.value ? before->value(change.inBefore.value).name : "the model";
}

std::string ModelDiff::detailOf(const ModelChange& change) const {
  const bool isWhole = change.kind == ModelChange::Kind::Added || change.kind == ModelChange::Kind::Removed;
  const auto orNone = [](const std::string& text) { return text.empty() ? "none" : text; };
  std::string text = change.subject.empty() ? "" : change.subject + ": ";
  if (isWhole) return text + change.was + change.is;
  const bool looksAlike = change.was == change.is && change.kind != ModelChange::Kind::Rewired;
  text += looksAlike ? change.is : orNone(change.was) + " → " + orNone(change.is);
  if (change.move) text += ", " + change.move->text();
  if (looksAlike && !change.move) text += ", with other contents";
  if (change.shapeWas != change.shapeIs)
    text += fmt::format("; its output is {} instead of {}", change.shapeIs, change.shapeWas);
  return text;
}

}  // namespace onnxscope
