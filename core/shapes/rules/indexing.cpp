#include "core/shapes/rules/rules.h"

// Operators that read or write elements by index, or find them.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

// The indices are the second input.
void requireInRange(Op& op, Axes data, int axis, Axes alsoEmpty = {}) {
  const auto extremes = extremesOf(op, 1);
  if (!extremes) return;
  const Dim& size = data[axis];
  const auto demand = [&](const Condition& inside, const Dim& index) {
    if (!inside.term()) return;
    // Indices from a large constant have no trail of their own.
    const Dim& source = index.origin >= 0 || op.shape(1).empty() ? index : op.shape(1)[-1];
    op.require(unlessEmpty(inside, isEmpty(join({op.shape(1), alsoEmpty}))), Demand::Index, {size, source},
               "index {} is out of range: axis {} of {} has {} entries", index, axis, data, size);
  };
  demand(isLess(extremes->greatest, size), extremes->greatest);
  demand(isAtLeast(extremes->least + size, 0), extremes->least);
}

void gatherShape(Op& op, Axes data, int axis) {
  requireInRange(op, data, axis);
  op.setShape(join({data.before(axis), op.shape(1), data.from(axis + 1)}));
}

void gather(Op& op) {
  const Axes data = op.shape(0);
  const int axis = op.axis(op.integer("axis", 0), data.size());
  gatherShape(op, data, axis);
  if (!op.in(0).elements || !op.in(1).elements) return;
  fillElements(op, [&](Dims position) {
    const auto first = position.begin() + axis;
    const auto last = first + op.shape(1).size();
    const auto index = elementAt(op.in(1), Dims(first, last)).expr.constant();
    if (!index) return Dim{};
    position.insert(position.erase(first, last), *index < 0 ? *index + *data[axis].expr.constant() : *index);
    return elementAt(op.in(0), position);
  });
}

// Bytes hold several of the narrow elements along the last axis.
void gatherBlockQuantized(Op& op) {
  op.setType(op.type(2));
  const Axes data = op.shapeOfAtLeast(0, 1);
  const int64_t perByte = op.type(0) == UInt8 ? 8 / op.positive("bits", 4) : 1;
  gatherShape(op, data.with(-1, op.product({data[-1], {perByte}})), op.axis(op.integer("gather_axis", 0), data.size()));
}

// An index that is out of range picks the first row.
void gatherPacked(Op& op) {
  op.setType(op.typeAttribute("output_dtype", BFloat16));
  op.setShape(join({op.shape(1), {{op.positive("K")}}}));
}

void tensorScatter(Op& op) {
  op.copyShape(0);
  const Axes cache = op.shapeOfAtLeast(0, 2);
  const Axes update = op.shape(1, cache.size());
  const int axis = op.axis(op.integer("axis", -2), cache.size());
  op.same(cache.without(axis), update.without(axis), "the other axes of the cache and the update");
  op.require(isAtMost(update[axis], cache[axis]), Demand::Index, {cache[axis], update[axis]},
             "an update of {} does not fit a cache of {}", update[axis], cache[axis]);
  if (op.has(2)) op.same(cache[0], op.shape(2, 1)[0], "the batches of the cache and the indices");
}

void requireElementIndices(Op& op) {
  const Axes data = op.shape(0);
  const Axes indices = op.shape(1, data.size());
  const int axis = op.axis(op.integer("axis", 0), data.size());
  for (int i = 0; i < data.size(); ++i) {
    if (i == axis) continue;
    op.require(isAtMost(indices[i], data[i]), Demand::Index, {data[i], indices[i]},
               "the indices {} reach past the data {} on axis {}", indices, data, i);
  }
  requireInRange(op, data, axis, data);
}

void gatherElements(Op& op) {
  op.copyShape(1);
  requireElementIndices(op);
}

void scatterElements(Op& op) {
  op.copyShape(0);
  requireElementIndices(op);
  op.same(op.shape(1), op.shape(2), "the indices and the updates");
}

// The shape of what the tuples in the indices' last axis pick.
Shape pickedByTuples(Op& op, int64_t batchAxes) {
  const Axes data = op.shape(0);
  const Axes indices = op.shapeOfAtLeast(1, 1);
  const auto depth = indices[-1].expr.constant();
  if (!depth) Op::giveUp("has index tuples whose length is not fixed");
  if (*depth > data.size() - op.axis(batchAxes, data.size() + 1)) {
    op.fail(Demand::Rank, {indices[-1]}, "index tuples of {} are too long for {}", *depth, data);
  }
  if (depth == 1) requireInRange(op, data, static_cast<int>(batchAxes), data);
  return join({indices.before(-1), data.from(batchAxes + *depth)});
}

void gatherNd(Op& op) { op.setShape(pickedByTuples(op, op.integer("batch_dims", 0))); }

void scatterNd(Op& op) {
  op.copyShape(0);
  op.same(pickedByTuples(op, 0), op.shape(2), "the places to update and the updates");
}

// How many elements are not 0: a sum where they are known, and otherwise a symbol.
Dim countOfTrue(Op& op, int input, const Expr& atMost) {
  // Before opset 11, exporters wrote a range as the positions of a row of ones.
  const auto& extremes = op.in(input).extremes;
  if (extremes && op.isSurelyAtLeast(extremes->least, 1)) return op.product(op.shape(input));
  if (!op.in(input).elements) return op.dataSize(atMost);
  Expr count = 0;
  for (const Dim& element : *op.in(input).elements) count = count + select(op.simplify(isEqual(element, 0)), 0, 1);
  return count.isKnown() ? op.derive(count, *op.in(input).elements) : op.dataSize(atMost);
}

void nonZero(Op& op) {
  op.setType(Int64);
  op.setShape(Shape(2));
  const Axes x = op.shape(0);
  // The standard gives a scalar no rows; ONNX Runtime gives it one.
  op.setShape({{std::max(x.size(), 1)}, countOfTrue(op, 0, productOf(x))});
}

void compress(Op& op) {
  const Axes x = op.shape(0);
  const auto axis = op.node().intAttribute("axis");
  const Expr available = axis ? x[op.axis(*axis, x.size())].expr : productOf(x);
  const bool fits = op.decide(isAtMost(productOf(op.shape(1)), available)) == Truth::Yes;
  const Dim count = fits ? countOfTrue(op, 1, productOf(op.shape(1))) : op.dataSize(available);
  op.setShape(axis ? x.with(*axis, count) : Shape{count});
}

void unique(Op& op) {
  for (int i = 1; i < 4; ++i) op.setType(Int64, i);
  const Axes x = op.shape(0);
  const auto axis = op.node().intAttribute("axis");
  const Dim all = axis ? x[op.axis(*axis, x.size())] : op.product(x);
  const Dim count = op.dataSize(all);
  op.setShape(axis ? x.with(*axis, count) : Shape{count});
  op.setShape({count}, 1);
  op.setShape({all}, 2);
  op.setShape({count}, 3);
}

// ONNX Runtime's, which gives no first positions.
void uniqueInList(Op& op) {
  for (const int i : {1, 2}) op.setType(Int64, i);
  const Dim& all = op.shape(0, 1)[0];
  const Dim count = op.dataSize(all);
  for (const int i : {0, 1, 2}) op.setShape({i == 1 ? all : count}, i);
}

void topK(Op& op) {
  op.setType(Int64, 1);
  const Axes x = op.shape(0);
  const int axis = op.axis(op.integer("axis", -1), x.size());
  const Dim k = op.orFromData(op.has(1) ? op.scalar(1) : Dim{op.positive("k")}, x[axis]);
  op.require(isAtMost(k, x[axis]), Demand::Minimum, {x[axis], k}, "cannot take the top {} of axis {} of {}", k, axis,
             x);
  op.setShape(x.with(axis, op.nonNegative(k)), 0);
  op.setShape(x.with(axis, k), 1);
}

}  // namespace

Family indexingRules() {
  return {
      {"Gather", gather},
      {"ms:GatherBlockQuantized", gatherBlockQuantized},
      {"ms:GatherPacked", gatherPacked},
      {"TensorScatter", tensorScatter},
      {"GatherElements", gatherElements},
      {"GatherND ms:GatherND", gatherNd},
      {"Scatter ScatterElements", scatterElements},
      {"ScatterND", scatterNd},
      {"NonZero", nonZero},
      {"Compress", compress},
      {"Unique", unique},
      {"ms:Unique", uniqueInList},
      {"TopK", topK},
  };
}

}  // namespace onnxscope::shapes
