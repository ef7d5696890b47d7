#include "core/rewrite/queries.h"

#include <algorithm>

#include "core/model/queries.h"

namespace onnxscope::rewrite {

std::optional<int> rankOf(const Rewriter& rewriter, ValueId value) {
  const auto& shape = rewriter.shape(value).shape;
  if (!shape || rewriter.shape(value).kind != ValueKind::Tensor) return std::nullopt;
  return static_cast<int>(shape->size());
}

std::optional<std::vector<Expr>> axesOf(const Rewriter& rewriter, ValueId value) {
  if (!rankOf(rewriter, value)) return std::nullopt;
  const std::vector<Dim>& shape = *rewriter.shape(value).shape;
  return std::vector<Expr>(shape.begin(), shape.end());
}

bool areEqual(const Expr& a, const Expr& b) { return a.isKnown() && a == b; }

bool areAllEqual(const std::optional<std::vector<Dim>>& a, const std::optional<std::vector<Dim>>& b) {
  return a && b && std::ranges::equal(*a, *b, areEqual, &Dim::expr, &Dim::expr);
}

bool haveSameShape(const Rewriter& rewriter, ValueId a, ValueId b) {
  return rankOf(rewriter, a) && rankOf(rewriter, b) && areAllEqual(rewriter.shape(a).shape, rewriter.shape(b).shape);
}

bool undoesTranspose(const Node& later, const Node& earlier) {
  const Dims first = earlier.intsAttribute("perm").value_or(Dims());
  const Dims second = later.intsAttribute("perm").value_or(Dims());
  if (first.empty() || first.size() != second.size()) return false;
  for (int64_t axis = 0; axis < std::ssize(second); ++axis) {
    if (second[axis] < 0 || second[axis] >= std::ssize(first) || first[second[axis]] != axis) return false;
  }
  return true;
}

std::optional<Dims> knownIntegers(const ValueShape& shape) {
  if (!shape.elements) return std::nullopt;
  Dims numbers;
  for (const Dim& element : *shape.elements) {
    if (!element.expr.constant()) return std::nullopt;
    numbers.push_back(*element.expr.constant());
  }
  return numbers;
}

std::optional<Tensor> smallConstant(const Rewriter& rewriter, ValueId value) {
  return readIfSmall(rewriter.constant(value));
}

bool isFilledWith(const Rewriter& rewriter, ValueId value, double number) {
  const std::optional<Tensor> tensor = smallConstant(rewriter, value);
  if (!tensor || !(isFloating(tensor->type()) || isWhole(tensor->type()))) return false;
  for (int64_t i = 0; i < tensor->count(); ++i)
    if (tensor->number(i) != number) return false;
  return true;
}

std::optional<Dims> listOf(const Rewriter& rewriter, const Node& node, std::string_view attribute, size_t slot,
                           std::optional<Dims> absent) {
  if (node.attribute(attribute)) return node.intsAttribute(attribute);
  if (!node.input(slot)) return absent;
  const std::optional<Tensor> tensor = smallConstant(rewriter, node.input(slot));
  if (!tensor || !isInteger(tensor->type())) return std::nullopt;
  return tensor->integers();
}

std::optional<Dims> axisListOf(const Rewriter& rewriter, const Node& node, size_t slot, int rank) {
  std::optional<Dims> axes = listOf(rewriter, node, "axes", slot);
  if (!axes) return std::nullopt;
  for (int64_t& axis : *axes) {
    if (axis < -rank || axis >= rank) return std::nullopt;
    if (axis < 0) axis += rank;
  }
  return axes;
}

}  // namespace onnxscope::rewrite
