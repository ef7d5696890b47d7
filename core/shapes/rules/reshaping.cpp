#include <algorithm>
#include <numeric>

#include "core/shapes/rules/rules.h"

// Operators that arrange or repeat all of one tensor's elements.
namespace onnxscope::shapes {
namespace {

void setShapeKeepingOrder(Op& op, Shape shape) {
  op.setShape(std::move(shape));
  op.out().elements = op.in(0).elements;
  op.out().extremes = op.in(0).extremes;
}

// A Reshape with its 0s read, and with the sizes that the two sides share set apart.
struct Reshaping {
  Axes input;
  Shape target;
  Shape output;
  int free = -1;  // Where the -1 is.
  Shape shared;
  Shape inputRest;
  Shape outputRest;
  std::vector<int> risky;  // Computed entries that would copy another size if they came to 0.
  bool copies = false;     // A 0 does copy an axis.
};

void readEntry(Op& op, Reshaping& r, int i, bool allowZero) {
  Dim& size = r.output[i];
  const bool inRange = i < r.input.size();
  if (size.expr == -1 && r.free < 0) {
    r.free = i;
  } else if (size.expr.constant().value_or(0) < 0) {
    op.fail(Demand::Other, r.target, "{} is no shape to reshape to: only one entry may be negative, and it must be -1",
            r.target);
  } else if (size.expr == 0 && !allowZero) {
    if (!inRange && op.hasRank(0)) {
      op.fail(Demand::ElementCount, join({r.input, r.target}),
              "cannot reshape {} to {}: a 0 means \"copy this axis\", and the input has no axis {}", r.input, r.target,
              i);
    }
    size = inRange ? op.derive(r.input[i], {r.input[i], size}) : Dim{};
    r.copies = r.copies || size.expr != 0;
  } else if (!size.expr.isKnown()) {
    size = op.orFromData(size);
  } else if (size.expr.term() && !(inRange && size.expr == r.input[i].expr) && !allowZero) {
    r.risky.push_back(i);
  }
}

void cancelShared(Reshaping& r) {
  r.inputRest = r.input.copy();
  for (int i = 0; i < std::ssize(r.output); ++i) {
    if (i == r.free) continue;
    const Dim& size = r.output[i];
    // A copied axis is the same size even where that is unknown.
    const bool copied = r.target[i].expr == 0 && !size.expr.isKnown();
    const auto twin = std::find_if(r.inputRest.begin(), r.inputRest.end(), [&](const Dim& dim) {
      return (size.expr.term() || copied) && dim.expr == size.expr;
    });
    (twin == r.inputRest.end() ? r.outputRest : r.shared).push_back(size);
    if (twin != r.inputRest.end()) r.inputRest.erase(twin);
  }
}

void requireOfReshape(Op& op, const Reshaping& r, const Condition& condition, Demand demand = Demand::ElementCount) {
  if (!condition.term()) return;
  const Shape operands = join({r.input, r.target});
  if (r.free < 0) {
    // Only an empty input would fit if the 0 were a size.
    const char* hint = r.copies && productOf(r.input) == 0 ? "; a 0 in the shape means \"copy this axis\"" : "";
    op.require(condition, demand, operands, "cannot reshape {} to {}: {} elements do not fit a shape of {}{}", r.input,
               r.target, productOf(r.input), productOf(r.output), hint);
  } else if (const Expr part = productOf(Axes(r.output).without(r.free)); part == 0) {
    op.require(condition, demand, operands, "cannot reshape {} to {}: beside an empty axis, -1 could be any size",
               r.input, r.target);
  } else {
    op.require(condition, demand, operands, "cannot reshape {} to {}: {} elements do not divide by {}", r.input,
               r.target, productOf(r.input), part);
  }
}

Shape riskyEntries(const Reshaping& r) {
  Shape entries;
  for (const int i : r.risky) entries.push_back(r.output[i]);
  return entries;
}

// When a computed entry is 0 the input is empty, so the output must be empty still with another axis copied there.
void requireEmptyInputFits(Op& op, const Reshaping& r) {
  for (const int i : r.risky) {
    const Expr& entry = r.output[i].expr;
    const Condition filled = isAtLeast(entry, 1);
    if (op.decide(filled) == Truth::Yes || !exactQuotient(productOf(r.input), entry).isKnown()) continue;
    Shape actual = r.output;
    for (const int j : r.risky) {
      if (actual[j].expr == entry) actual[j] = j < r.input.size() ? r.input[j] : Dim{1};
    }
    requireOfReshape(op, r, i < r.input.size() ? unlessEmpty(filled, isEmpty(actual)) : filled, Demand::Minimum);
  }
}

// Beside an empty axis, the -1 could be any size. A computed 0 is harmless only where it copies an axis that is filled.
void requireNoEmptyAxis(Op& op, const Reshaping& r) {
  for (int i = 0; i < std::ssize(r.output); ++i) {
    if (i == r.free) continue;
    Condition filled = isAtLeast(r.output[i], 1);
    if (i < r.input.size() && std::count(r.risky.begin(), r.risky.end(), i))
      filled = filled || isAtLeast(r.input[i], 1);
    requireOfReshape(op, r, filled, Demand::Minimum);
  }
}

void reshape(Op& op) {
  const auto target = op.list("shape", 1);
  if (!target) Op::giveUp("lacks its shape");
  Reshaping r{op.hasRank(0) ? op.shape(0) : Axes(), *target, *target};
  for (int i = 0; i < std::ssize(r.output); ++i) readEntry(op, r, i, op.integer("allowzero", 0));
  if (!op.hasRank(0)) return op.setShape(r.free < 0 ? r.output : Axes(r.output).with(r.free, {}));

  cancelShared(r);
  const Expr count = productOf(r.inputRest);
  const Expr taken = productOf(r.outputRest);
  const Condition fits = r.free < 0 ? isEqual(count, taken) : isMultiple(count, taken);
  if (r.free < 0) {
    if (fits.term()) requireOfReshape(op, r, unlessEmpty(fits, isEmpty(join({r.shared, riskyEntries(r)}))));
    requireEmptyInputFits(op, r);
  } else {
    requireNoEmptyAxis(op, r);
    if (fits.term()) requireOfReshape(op, r, unlessEmpty(fits, isEmpty(riskyEntries(r))));
    r.output[r.free] = op.derive(floorDiv(count, taken), join({r.inputRest, r.outputRest, {r.target[r.free]}}));
  }
  setShapeKeepingOrder(op, std::move(r.output));
}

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
  for (int64_t& axis : order) shape.push_back(x[axis = op.axis(axis, x.size())]);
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

Family reshapingRules() {
  return {
      {"Reshape", reshape},     {"Flatten", flatten}, {"Squeeze", squeeze}, {"Unsqueeze ms:ExpandDims", unsqueeze},
      {"Transpose", transpose}, {"Expand", expand},   {"Tile", tile},
  };
}

}  // namespace onnxscope::shapes
