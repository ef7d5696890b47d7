#include <numeric>

#include "core/shapes/rules/rules.h"

// Operators that cut or pad axes.
namespace onnxscope::shapes {
namespace {

// Exporters write "to the end" as a huge number.
constexpr int64_t huge = 1'000'000'000;

struct Stretch {
  Expr first;
  Expr count;
  int64_t step = 1;
};

// From the start of the axis, not yet clamped.
Expr positionOf(Op& op, const Expr& index, const Expr& size) {
  if (const auto number = index.constant()) {
    if (*number >= std::max(huge, size.constant().value_or(0))) return size;
    if (*number <= -std::max(huge, size.constant().value_or(0)) - 1) return -1;
    return *number < 0 ? index + size : index;
  }
  return op.isSurelyAtLeast(index, 0) ? index : select(op.simplify(isLess(index, 0)), index + size, index);
}

Stretch stretchOf(Op& op, const Expr& size, const Expr& start, const Expr& end, int64_t step) {
  const Expr from = positionOf(op, start, size);
  const Expr to = positionOf(op, end, size);
  if (step < 0) {
    // ONNX Runtime reads the largest integer as "to the end" in this direction too.
    const bool toStart = end == Interval::highest || end == std::numeric_limits<int32_t>::max();
    const Expr first = minimum(maximum(from, 0), size - 1);
    const Expr past = toStart ? Expr(-1) : maximum(to, -1);
    return {first, maximum(ceilDiv(past - first, step), 0), step};
  }
  if (from == 0 && to == size && size.isKnown()) return {0, ceilDiv(size, step), step};
  // min(to, size) - max(from, 0), spelled out so that what cancels does.
  const Expr length = op.isSurelyAtLeast(from, 0) ? minimum(to - from, size - from)
                                                  : minimum(minimum(to - from, size - from), minimum(to, size));
  return {maximum(from, 0), ceilDiv(maximum(length, 0), step), step};
}

void sliceValues(Op& op, const std::vector<Stretch>& stretches) {
  const Known& data = op.in(0);
  const Axes shape = *op.out().shape;
  if (data.elements) {
    fillElements(op, [&](Dims position) {
      for (size_t i = 0; i < position.size(); ++i) {
        if (!stretches[i].first.constant()) return Dim{};
        position[i] = *stretches[i].first.constant() + position[i] * stretches[i].step;
      }
      return elementAt(data, position);
    });
  }
  const bool isRow = !shape.empty() && productOf(op.shape(0).before(-1)) == 1 && stretches.back().step == 1;
  if (!data.extremes || !data.extremes->consecutive || !isRow) return;
  const Dim least = op.derive(data.extremes->least + stretches.back().first, {data.extremes->least});
  const Dim greatest = op.derive(least + shape[-1] - 1, {shape[-1]});
  op.setExtremes({least, greatest, true, data.extremes->overIterations});
}

Shape firstAxes(size_t count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return shapeOf(axes);
}

void slice(Op& op) {
  const Axes x = op.shape(0);
  op.setShape(Shape(x.size()));
  const Shape starts = op.list("starts", 1).value_or(Shape());
  const Shape ends = op.list("ends", 2).value_or(Shape());
  const auto named = op.list("axes", 3);
  const std::vector<int> axes = op.axes(named && !named->empty() ? *named : firstAxes(starts.size()), x.size());
  const Shape steps = op.has(4) ? op.list(4) : Shape(starts.size(), {1});
  if (starts.empty()) Op::giveUp("lacks its starts");

  Shape shape = x.copy();
  std::vector<Stretch> stretches(x.size(), {0});
  for (size_t i = 0; i < starts.size(); ++i) {
    const int axis = axes.at(i);
    const auto step = steps.at(i).expr.constant();
    if (step == 0) op.fail(Demand::Other, {steps[i]}, "a slice cannot have the step 0");
    const Stretch& stretch = stretches[axis] = step ? stretchOf(op, x[axis], starts[i], ends.at(i), *step) : Stretch{};
    shape[axis] = op.orFromData(op.derive(stretch.count, {x[axis], ends.at(i), starts[i]}), x[axis]);
  }
  op.setShape(std::move(shape));
  sliceValues(op, stretches);
}

// Every mode but "constant" pads with the axis's own elements, of which a mirror needs two.
void requireSomethingToRepeat(Op& op, Axes x, int axis, const Expr& before, const Expr& after) {
  const std::string mode = op.text("mode", "constant");
  if (mode == "constant") return;
  const Expr kept = x[axis] + minimum(before, 0) + minimum(after, 0);
  const int64_t least = mode == "reflect" ? 2 : 1;
  const Condition possible = isAtLeast(kept, least) || (isAtMost(before, 0) && isAtMost(after, 0));
  op.require(unlessEmpty(possible, isEmpty(x)), Demand::Minimum, {x[axis]},
             "cannot pad axis {} of {} in the mode \"{}\": that takes at least {} to repeat", axis, x, mode, least);
}

void pad(Op& op) {
  const Axes x = op.shape(0);
  op.setShape(Shape(x.size()));
  const Shape pads = op.list(op.node().attribute("paddings") ? "paddings" : "pads", 1).value_or(Shape());
  const std::vector<int> axes = op.axes(op.has(3) ? op.list(3) : firstAxes(x.size()), x.size());
  if (pads.size() != 2 * axes.size()) {
    op.fail(Demand::Rank, x, "{} needs {} pads, but gets {}", x, 2 * std::ssize(axes), std::ssize(pads));
  }
  Shape shape = x.copy();
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& before = pads[i];
    const Dim& after = pads[i + axes.size()];
    if (before.expr == 0 && after.expr == 0) continue;
    requireSomethingToRepeat(op, x, axes[i], before, after);
    shape[axes[i]] = op.nonNegative(op.orFromData(op.derive(x[axes[i]] + before + after, {x[axes[i]], before, after})));
  }
  op.setShape(std::move(shape));
  if (op.text("mode", "constant") != "reflect") return;
  op.demandOnlyAs(Caveat::NewerOnnxRuntime);
  for (size_t i = 0; i < pads.size(); ++i) {
    const Dim& size = x[axes[i % axes.size()]];
    op.require(isLess(pads[i], size) || isAtMost(pads[i], 0), Demand::Minimum, {size, pads[i]},
               "cannot mirror {} elements of an axis of {}", pads[i], size);
  }
}

void centerCropPad(Op& op) {
  Shape shape = op.shape(0).copy();
  const Shape sizes = op.list(1);
  const std::vector<int> axes = op.axes(op.list("axes", 2).value_or(firstAxes(shape.size())), op.shape(0).size());
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = op.orFromData(sizes.at(i));
  op.setShape(std::move(shape));
}

// The border is left, top, right, bottom; `scale`, if given, is the height and width to keep.
void crop(Op& op) {
  const Axes x = op.shape(0, 4);
  const Dims border = op.integers("border", 4, 0);
  const Dims kept = op.integers("scale", 2, -1);
  const auto cropped = [&](const Dim& size, int64_t before, int64_t after, int64_t wanted) {
    const Dim rest = op.nonNegative(op.derive(size - before - after, {size}));
    if (wanted < 0) return rest;
    op.require(isAtLeast(size - before, wanted), Demand::Minimum, {size}, "cannot crop {} from {} at {}", wanted, size,
               before);
    return Dim{wanted};
  };
  op.setShape({x[0], x[1], cropped(x[2], border[1], border[3], kept[0]), cropped(x[3], border[0], border[2], kept[1])});
}

// Windows along one axis, each of which becomes a new last axis.
void unfold(Op& op) {
  const Axes x = op.shape(0);
  const int axis = op.axis(op.integer("dim", -1), x.size());
  const Dim window{op.positive("size")};
  op.require(isAtLeast(x[axis], window), Demand::Minimum, {x[axis]}, "axis {} of {} is shorter than a window of {}",
             axis, x, window);
  const Dim count = op.derive(floorDiv(x[axis] - window, op.positive("step", 1)) + 1, {x[axis]});
  op.setShape(join({x.with(axis, count), {window}}));
}

}  // namespace

Family slicingRules() {
  return {
      {"Slice DynamicSlice", slice}, {"Pad ms:Pad", pad}, {"CenterCropPad", centerCropPad}, {"Crop", crop},
      {"ms:UnfoldTensor", unfold},
  };
}

}  // namespace onnxscope::shapes
