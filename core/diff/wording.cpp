#include <algorithm>

#include "core/base/text.h"
#include "core/diff/diff.h"

namespace onnxscope {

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
