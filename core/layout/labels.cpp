#include "core/layout/labels.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/layout/wording.h"

namespace onnxscope::layout {
namespace {

// A bit for each axis. Where the ranks differ, the axes between the common beginning and the common end have changed.
uint64_t changedAxes(const std::vector<Dim>& before, const std::vector<Dim>& after) {
  const auto same = [](const Dim& a, const Dim& b) { return a.expr == b.expr; };
  const size_t first = std::ranges::mismatch(after, before, same).in1 - after.begin();
  const size_t common =
      std::mismatch(after.rbegin(), after.rend(), before.rbegin(), before.rend(), same).first - after.rbegin();
  const size_t end = after.size() - std::min(common, std::min(after.size(), before.size()) - first);
  uint64_t changed = 0;
  for (size_t axis = first; axis < std::min<size_t>(end, 64); ++axis) {
    if (before.size() != after.size() || !same(before[axis], after[axis])) changed |= uint64_t{1} << axis;
  }
  return changed;
}

}  // namespace

Label labelOf(const ShortNames& names, const ValueShape& shape, std::span<const ValueShape* const> inputs) {
  const ValueShape* closest = nullptr;
  uint64_t changed = 0;
  int least = INT_MAX;
  for (const ValueShape* input : inputs) {
    if (!shape.isComplete() || !input->isComplete()) continue;
    const uint64_t axes = changedAxes(*input->shape, *shape.shape);
    const int distance = 2 * std::popcount(axes) + (input->element != shape.element ? 3 : 0) +
                         (input->shape->size() != shape.shape->size() ? 3 : 0);
    if (distance >= least) continue;
    least = distance;
    closest = input;
    changed = axes;
  }

  Label label{.text = shape.kind == ValueKind::Sequence   ? "sequence of "
                      : shape.kind == ValueKind::Optional ? "optional "
                      : shape.kind == ValueKind::Map      ? "map "
                                                          : "",
              .isUnchanged = least == 0};
  const auto append = [&](std::string_view part, bool hasChanged) {
    if (hasChanged) label.changes.push_back({label.text.size(), part.size()});
    label.text += part;
  };
  if (shape.element != ElementType::Undefined) {
    append(shortTypeName(shape.element), closest && closest->element != shape.element);
    label.text += ' ';
  }
  label.text += shape.shape ? "[" : "?";
  for (size_t axis = 0; shape.shape && axis < shape.shape->size(); ++axis) {
    if (axis > 0) label.text += ", ";
    append(names.text((*shape.shape)[axis].expr), axis < 64 && (changed >> axis & 1) != 0);
  }
  if (shape.shape) label.text += ']';
  if (std::string bounded = cardText(label.text); bounded != label.text) return {std::move(bounded)};
  return label;
}

}  // namespace onnxscope::layout
