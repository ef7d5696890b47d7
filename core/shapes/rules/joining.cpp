#include <algorithm>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// Concat and Split.
namespace onnxscope::shapes {
namespace {

using Parts = std::vector<const Known*>;

// Elements that depend on data stay unknown, so that the sizes beside them in a shape are kept.
void joinElements(Op& op, const Parts& parts, int axis) {
  if (std::none_of(parts.begin(), parts.end(), [](const Known* part) { return part->elements.has_value(); })) return;
  fillElements(op, [&](Dims position) {
    for (const Known* part : parts) {
      const int64_t length = (*part->shape)[axis].expr.constant().value_or(0);
      if (position[axis] < length)
        return part->elements && !part->elements->empty() ? elementAt(*part, position) : Dim{};
      position[axis] -= length;
    }
    return Dim{};
  });
}

void concatenate(Op& op, const Parts& parts) {
  // ONNX Runtime takes the other axes from the first part that is not empty, and does not check empty parts.
  const auto isFilled = [](const Known* part) {
    return part->shape &&
           std::none_of(part->shape->begin(), part->shape->end(), [](const Dim& dim) { return dim.expr == 0; });
  };
  auto leader = std::find_if(parts.begin(), parts.end(), isFilled);
  if (leader == parts.end())
    leader = std::find_if(parts.begin(), parts.end(), [](const Known* part) { return part->shape.has_value(); });
  if (leader == parts.end()) return;
  const Axes first = *(*leader)->shape;
  const int axis = op.axis(op.integer("axis", 1), first.size());

  Shape shape = first.with(axis, {0});
  for (const Known* part : parts) {
    const Axes next = part->shape ? Axes(*part->shape) : Axes();
    if (part->shape && next.size() != first.size()) {
      op.fail(Demand::Rank, join({first, next}), "cannot concatenate {} and {}: their ranks differ", first, next);
    }
    const Dim length = part->shape ? next[axis] : Dim{};
    shape[axis] = op.derive(shape[axis] + length, {shape[axis], length});
    for (int i = 0; i < next.size() && part != *leader; ++i) {
      if (i == axis) continue;
      if (const Condition equal = isEqual(first[i], next[i]); equal.term()) {
        const Condition empty = isEmpty(join({first, next}));
        op.require(unlessEmpty(equal, empty), Demand::Equal, {first[i], next[i]},
                   "cannot concatenate {} and {} along axis {}: axis {} is {} and {}", first, next, axis, i, first[i],
                   next[i]);
        if (truthOf(empty) == Truth::Yes) continue;
        if (!op.engine().mayAssume() && op.decide(equal) != Truth::Yes && op.decide(empty) != Truth::No) {
          shape[i] = op.dataSize();
          continue;
        }
      }
      if (shape[i].expr == first[i].expr || op.engine().mayAssume()) shape[i] = op.either(shape[i], next[i]);
    }
  }
  op.setShape(std::move(shape));
  joinElements(op, parts, axis);
}

void concat(Op& op) {
  Parts parts;
  for (int i = 0; i < op.inputCount(); ++i) {
    if (op.has(i)) parts.push_back(&op.in(i));
    if (op.out().element == ElementType::Undefined) op.setType(op.type(i));
  }
  concatenate(op, parts);
}

// The output's scale and zero point come first, then each tensor with its own.
void quantizedConcat(Op& op) {
  Parts parts;
  for (int i = 2; i < op.inputCount(); i += 3) parts.push_back(&op.in(i));
  op.setType(op.type(1));
  concatenate(op, parts);
  op.out().elements.reset();
}

void requireLastPart(Op& op, const Dim& size, const Shape& parts, int64_t least) {
  op.require(isAtLeast(parts.back(), least), Demand::Minimum, {size}, "cannot split an axis of {} into {} parts", size,
             std::ssize(parts));
}

Shape equalParts(Op& op, const Dim& size) {
  const int count = std::max(op.outputCount(), 1);
  if (!op.node().attribute("num_outputs")) return Shape(count, op.divide(size, {count}, "the axis to split"));
  Shape parts(count, op.derive(ceilDiv(size, count), {size}));
  parts.back() = op.derive(size - parts[0] * (count - 1), {size});
  requireLastPart(op, size, parts, 0);
  return parts;
}

void split(Op& op) {
  const Axes x = op.shape(0);
  const int axis = op.axis(op.integer("axis", 0), x.size());
  Shape parts = op.list("split", 1).value_or(Shape());
  if (parts.empty()) {
    parts = equalParts(op, x[axis]);
  } else {
    requireSum(op, x, axis, parts);
  }
  if (std::ssize(parts) != op.outputCount()) {
    op.fail(Demand::SplitSum, join({{x[axis]}, parts}), "there are {} sizes for {} outputs", std::ssize(parts),
            op.outputCount());
  }
  Expr offset = 0;
  for (int i = 0; i < op.outputCount(); offset = offset + parts[i++]) {
    op.setShape(x.with(axis, op.orFromData(parts[i], x[axis])), i);
    if (!op.in(0).elements || !offset.constant()) continue;
    const auto pick = [&](Dims position) {
      position[axis] += *offset.constant();
      return elementAt(op.in(0), position);
    };
    fillElements(op, pick, i);
  }
  op.demandOnlyAs(Caveat::OlderOnnxRuntime);
  if (op.node().attribute("num_outputs") && !op.has(1)) requireLastPart(op, x[axis], parts, 1);
}

}  // namespace

void requireSum(Op& op, Axes x, int axis, const Shape& parts) {
  Expr sum = 0;
  for (const Dim& part : parts) sum = sum + op.nonNegative(part);
  op.require(isEqual(x[axis], sum), Demand::SplitSum, join({{x[axis]}, parts}),
             "cannot split axis {} of {} into {}: the parts add up to {}, not {}", axis, x, parts, sum, x[axis]);
}

Family joiningRules() { return {{"Concat", concat}, {"ms:QLinearConcat", quantizedConcat}, {"Split", split}}; }

}  // namespace onnxscope::shapes
