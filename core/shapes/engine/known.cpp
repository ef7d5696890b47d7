#include "core/shapes/engine/known.h"

namespace onnxscope::shapes {

Shape Axes::with(int64_t index, const Dim& replacement) const {
  Shape shape = copy();
  shape[position(index, size() - 1)] = replacement;
  return shape;
}

Shape Axes::without(int64_t index) const {
  Shape shape = copy();
  shape.erase(shape.begin() + static_cast<ptrdiff_t>(position(index, size() - 1)));
  return shape;
}

std::optional<Dims> Axes::numbers() const {
  Dims numbers;
  numbers.reserve(dims_.size());
  for (const Dim& dim : dims_) {
    if (!dim.expr.constant()) return std::nullopt;
    numbers.push_back(*dim.expr.constant());
  }
  return numbers;
}

Shape join(std::initializer_list<Axes> parts) {
  size_t size = 0;
  for (const Axes part : parts) size += part.size();
  Shape shape;
  shape.reserve(size);
  for (const Axes part : parts) shape.insert(shape.end(), part.begin(), part.end());
  return shape;
}

Shape shapeOf(const Dims& numbers) {
  Shape shape;
  shape.reserve(numbers.size());
  for (const int64_t number : numbers) shape.push_back({number});
  return shape;
}

Expr productOf(Axes axes) {
  Expr numbers = 1;
  Expr others = 1;
  for (const Dim& dim : axes) {
    Expr& part = dim.expr.constant() ? numbers : others;
    part = part * dim;
  }
  return numbers * others;
}

Condition isEmpty(Axes axes) {
  Condition empty = conditionOf(Truth::No);
  for (const Dim& dim : axes) empty = empty || isAtMost(dim, 0);
  return empty;
}

}  // namespace onnxscope::shapes
