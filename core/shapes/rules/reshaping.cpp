#include <algorithm>
#include <numeric>

#include "core/shapes/rules/rules.h"

// Operators that arrange or repeat all of one tensor's elements.
namespace onnxscope::shapes {
namespace {

void flatten(Op& op) {
  if (!op.hasRank(0)) return op.setShape(Shape(2));
  const Axes x = op.shape(0);
  const int64_t index = op.integer("axis", 1);
  const int axis = index == x.size() ? x.size() : op.axis(index, x.size());
  setShapeKeepingOrder(op, {op.product(x.before(axis)), op.product(x.from(axis))});
}

void squeeze(Op& op) {
  const Axes x = op.shape(0);
  const std::vector<int> axes = op.axes(op.list("axes", 1).value_or(Shape()), x.size());
  Shape shape;
  for (int i = 0; i < x.size(); ++i) {
    if (std::count(axes.begin(), axes.end(), i)) {
      op.require(isEqual(x[i], 1), Demand::SizeOne, {x[i]}, "cannot squeeze axis {} of {}: it is {}, not 1", i, x,
                 x[i]);
      continue;
    }
    const Truth goes = axes.empty() ? op.decide(isEqual(x[i], 1)) : Truth::No;
    if (goes == Truth::Unknown)
      Op::giveUp("names no axes, so its rank depends on whether " + x[i].expr.text() + " is 1");
    if (goes == Truth::No) shape.push_back(x[i]);
  }
  setShapeKeepingOrder(op, std::move(shape));
}

void unsqueeze(Op& op) {
  const Axes x = op.shape(0);
  const auto indices = op.list("axes", 1);
  if (!indices) Op::giveUp("lacks its axes");
  const int rank = x.size() + static_cast<int>(indices->size());
  const std::vector<int> axes = op.axes(*indices, rank);
  Shape shape;
  shape.reserve(rank);
  for (int i = 0, next = 0; i < rank; ++i)
    shape.push_back(std::count(axes.begin(), axes.end(), i) ? Dim{1} : x[next++]);
  setShapeKeepingOrder(op, std::move(shape));
}

void transpose(Op& op) {
  Dims order = op.node().intsAttribute("perm").value_or(Dims());
  const Axes x = order.empty() ? op.shape(0) : op.shape(0, static_cast<int>(order.size()));
  if (order.empty()) {
    order.resize(x.size());
    std::iota(order.rbegin(), order.rend(), 0);
  }
  Shape shape;
  for (int64_t& axis : order) {
    axis = op.axis(axis, x.size());
    shape.push_back(x[axis]);
  }
  if (std::ranges::any_of(order, [&](int64_t axis) { return std::ranges::count(order, axis) > 1; }))
    Op::giveUp("names an axis twice");
  op.setShape(std::move(shape));
  keepExtremes(op);
  if (!op.in(0).elements) return;
  fillElements(op, [&](const Dims& position) {
    Dims source(position.size());
    for (size_t i = 0; i < order.size(); ++i) source[order[i]] = position[i];
    return elementAt(op.in(0), source);
  });
}

void expand(Op& op) {
  const Axes x = op.shape(0);
  Shape target = op.list(1);
  for (Dim& size : target) op.nonNegative(size);
  Shape shape = op.broadcast(x, target);
  for (Dim& size : shape) size = op.orFromData(size);
  op.setShape(std::move(shape));
  keepExtremes(op);
  if (op.in(0).elements) fillElements(op, [&](const Dims& position) { return elementAt(op.in(0), position); });
}

void tile(Op& op) {
  const Shape repeats = op.list(1);
  const Axes x = op.shape(0, static_cast<int>(repeats.size()));
  Shape shape;
  for (int i = 0; i < x.size(); ++i) shape.push_back(op.nonNegative(op.orFromData(op.product({x[i], repeats[i]}))));
  op.setShape(std::move(shape));
  keepExtremes(op);
  if (!op.in(0).elements) return;
  fillElements(op, [&](Dims position) {
    for (int i = 0; i < x.size(); ++i) position[i] %= std::max<int64_t>(*x[i].expr.constant(), 1);
    return elementAt(op.in(0), position);
  });
}

}  // namespace

void setShapeKeepingOrder(Op& op, Shape shape) {
  op.setShape(std::move(shape));
  op.out().elements = op.in(0).elements;
  op.out().extremes = op.in(0).extremes;
}

Family reshapingRules() {
  return {
      {"Reshape", reshape},     {"Flatten", flatten}, {"Squeeze", squeeze}, {"Unsqueeze ms:ExpandDims", unsqueeze},
      {"Transpose", transpose}, {"Expand", expand},   {"Tile", tile},
  };
}

}  // namespace onnxscope::shapes
