#include <utility>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// What rules share for following the values of small tensors.
namespace onnxscope::shapes {

Shape sizesIn(Op& op, int input) {
  Shape sizes = op.list(input);
  for (Dim& size : sizes) size = op.nonNegative(op.orFromData(size));
  return sizes;
}

bool overflows(const Expr& element, ElementType type) {
  return type == ElementType::Int32 && !std::in_range<int32_t>(element.constant().value_or(0));
}

void fillElements(Op& op, const std::function<Dim(const Dims& position)>& pick, int output) {
  const auto dims = op.out(output).dims();
  const auto count = dims ? elementCount(*dims) : std::nullopt;
  if (!count || count > mostElements) return;
  Shape elements;
  elements.reserve(*count);
  for (Dims position(dims->size()); std::ssize(elements) < count;) {
    elements.push_back(pick(position));
    for (size_t axis = dims->size(); axis-- > 0 && ++position[axis] == (*dims)[axis];) position[axis] = 0;
  }
  op.out(output).elements = std::move(elements);
}

const Dim& elementAt(const Known& tensor, const Dims& position) {
  if (!tensor.elements || tensor.elements->empty()) throw std::out_of_range("element");
  const Axes shape = *tensor.shape;
  int64_t index = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = *shape[axis].expr.constant();
    const int64_t along = size == 1 ? 0 : position.at(position.size() - shape.size() + axis);
    if (along < 0 || along >= size) throw std::out_of_range("element");
    index = index * size + along;
  }
  return (*tensor.elements)[index];
}

std::optional<Extremes> extremesOf(Op& op, int input) {
  const Known& tensor = op.in(input);
  const bool listed = tensor.elements && !tensor.elements->empty();
  // A branch inside a loop may not run in the iterations that reach them.
  const bool reached = tensor.extremes && (!tensor.extremes->overIterations || op.engine().runsBySizes());
  if (reached && (!listed || tensor.extremes->overIterations)) return *tensor.extremes;
  if (!listed) return std::nullopt;
  const auto better = [&](const Dim& a, const Dim& b, const Expr& chosen) {
    return chosen == a.expr ? a : chosen == b.expr ? b : op.derive(chosen, {a, b});
  };
  Extremes extremes{tensor.elements->front(), tensor.elements->front(), tensor.elements->size() == 1};
  for (const Dim& element : Axes(*tensor.elements).from(1)) {
    extremes.least = better(extremes.least, element, minimum(extremes.least, element));
    extremes.greatest = better(extremes.greatest, element, maximum(extremes.greatest, element));
  }
  extremes.consecutive = extremes.consecutive || (tensor.extremes && tensor.extremes->consecutive);
  return extremes;
}

void keepExtremes(Op& op) {
  if (!op.in(0).extremes) return;
  Extremes extremes = *op.in(0).extremes;
  extremes.consecutive = false;
  op.setExtremes(std::move(extremes));
}

}  // namespace onnxscope::shapes
