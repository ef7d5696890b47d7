#include "core/passes/lowering/operators.h"

#include <cmath>
#include <numeric>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"
#include "core/rewrite/queries.h"

namespace onnxscope::lowering {
namespace {

// A constant of up to this many elements is changed at once. A larger one is computed when it is read.
constexpr int64_t mostElementsFolded = 1024;

Var binary(std::string opType, Var a, const VarOrNumber& b, ElementType result = {}) {
  return a.builder->add(std::move(opType), {a, b.beside(a)}, {}, result);
}

bool isLeftOut(const VarOrNumber& operand) { return operand.var.builder != nullptr && !operand.var; }

std::optional<Tensor> foldable(Var x) {
  const WeightPtr weight = x.builder->rewriter.constant(x.id);
  if (!weight || weight->count() > mostElementsFolded) return std::nullopt;
  return orThrow(weight->read());
}

// Unknown if the rank is.
Expr inferredSize(Var x, int64_t axis) {
  const auto axes = rewrite::axesOf(x.builder->rewriter, x.id);
  if (!axes || axis < -std::ssize(*axes) || axis >= std::ssize(*axes)) return {};
  return (*axes)[axis < 0 ? axis + axes->size() : axis];
}

}  // namespace

Var operator+(Var a, VarOrNumber b) { return isLeftOut(b) ? a : binary("Add", a, b); }
Var operator-(Var a, VarOrNumber b) { return isLeftOut(b) ? a : binary("Sub", a, b); }
Var operator-(double a, Var b) { return VarOrNumber(a).beside(b) - b; }
Var operator*(Var a, VarOrNumber b) { return !b.var && b.number == 1 ? a : binary("Mul", a, b); }
Var operator/(Var a, VarOrNumber b) { return binary("Div", a, b); }
Var operator/(double a, Var b) { return VarOrNumber(a).beside(b) / b; }

Var less(Var a, VarOrNumber b) { return binary("Less", a, b, ElementType::Bool); }
Var greater(Var a, VarOrNumber b) { return binary("Greater", a, b, ElementType::Bool); }
Var equal(Var a, VarOrNumber b) { return binary("Equal", a, b, ElementType::Bool); }
Var both(Var a, Var b) { return binary("And", a, b); }
Var either(Var a, Var b) { return binary("Or", a, b); }
Var negated(Var condition) { return unary("Not", condition); }

Var where(Var condition, VarOrNumber then, VarOrNumber otherwise) {
  const Var typed = then.var ? then.var : otherwise.var;
  // ONNX Runtime has no Where for these.
  using enum ElementType;
  if (typed.type == Bool || typed.type == Int8 || typed.type == Int16 || typed.type == UInt16)
    return cast(where(condition, cast(then.beside(typed), Int32), cast(otherwise.beside(typed), Int32)), typed.type);
  return condition.builder->add("Where", {condition, then.beside(typed), otherwise.beside(typed)}, {}, typed.type);
}

Var unary(std::string opType, Var x, std::vector<Attribute> attributes) {
  return x.builder->add(std::move(opType), {x}, std::move(attributes));
}

Var matMul(Var a, Var b) { return binary("MatMul", a, b); }

Var clip(Var x, double low, double high) {
  return x.builder->add("Clip", {x, x.builder->number(low, x.type), x.builder->number(high, x.type)});
}

Var softmaxOfLastAxis(Var x) { return unary("Softmax", x, {Attribute::ofInt("axis", -1)}); }

Var reduce(std::string opType, Var x, const Dims& axes, bool keepsAxes) {
  if (axes.empty()) return x;
  return x.builder->addWithList(std::move(opType), x, axes, {Attribute::ofInt("keepdims", keepsAxes)});
}

Var cast(Var x, ElementType to) {
  if (!x || x.type == to) return x;
  Builder& builder = *x.builder;
  if (const std::optional<Tensor> small = foldable(x)) return builder.constant(orThrow(small->cast(to)));
  // Not by a node: TensorRT takes an int8 constant only for DequantizeLinear, and few targets read 4 bits.
  if (const WeightPtr weight = builder.rewriter.constant(x.id)) {
    return builder.constant(derivedWeight(to, weight->dims(), [weight, to] {
      return weight->read().and_then([&](const Tensor& values) { return values.cast(to); });
    }));
  }
  return builder.add("Cast", {x}, {Attribute::ofInt("to", static_cast<int64_t>(to))}, to);
}

Var widened(Var x) { return x && isFloating(x.type) && bitWidth(x.type) < 32 ? cast(x, ElementType::Float32) : x; }

Var reshape(Var x, const Dims& dims) { return x.builder->add("Reshape", {x, x.builder->list(dims)}); }

Var transpose(Var x, const Dims& order) {
  return std::ranges::is_sorted(order) ? x : unary("Transpose", x, {Attribute::ofInts("perm", order)});
}

Var unsqueeze(Var x, const Dims& axes) { return axes.empty() ? x : x.builder->addWithList("Unsqueeze", x, axes); }

Var concat(const Vars& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : parts.at(0).builder->add("Concat", parts, {Attribute::ofInt("axis", axis)});
}

Var gather(Var x, Var indices, int64_t axis) {
  return x.builder->add("Gather", {x, indices}, {Attribute::ofInt("axis", axis)});
}

Var gatherAlong(Var x, Var indices, int64_t axis) {
  const Var all = expand(indices, shapeOf(slice(x, axis, 0, 1)));
  return x.builder->add("GatherElements", {x, all}, {Attribute::ofInt("axis", axis)});
}

Var expand(Var x, Var shape) { return x.builder->add("Expand", {x, shape}); }

Var slice(Var x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  Builder& b = *x.builder;
  return b.add("Slice", {x, b.list({start}), b.list({end}), b.list({axis}), step == 1 ? Var() : b.list({step})});
}

Var slice(Var x, int64_t axis, Var start, Var end) {
  const auto asList = [](Var bound) {
    const std::optional<Tensor> known = foldable(bound);
    return known ? bound.builder->list(known->integers()) : unsqueeze(bound, {0});
  };
  return x.builder->add("Slice", {x, asList(start), asList(end), x.builder->list({axis})});
}

Var shapeOf(Var x) { return x.builder->add("Shape", {x}, {}, ElementType::Int64); }

Var sizeOf(Var x, int64_t axis) {
  const std::optional<int64_t> size = inferredSize(x, axis).constant();
  return size ? x.builder->scalar(*size) : gather(shapeOf(x), x.builder->scalar(axis));
}

Var range(Var end) {
  Builder& b = *end.builder;
  const std::optional<Tensor> known = foldable(end);
  if (known && known->integer(0) <= mostElementsFolded) return b.list(countingFrom(0, known->integer(0)));
  return b.add("Range", {b.scalar(0), end, b.scalar(1)});
}

Dims countingFrom(int64_t first, int64_t end) {
  Dims numbers(std::max<int64_t>(end - first, 0));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

int64_t knownRank(Var x) {
  const std::optional<int> rank = rewrite::rankOf(x.builder->rewriter, x.id);
  require(rank.has_value(), "a rank is unknown");
  return *rank;
}

int64_t knownSize(Var x, int64_t axis) {
  const std::optional<int64_t> size = inferredSize(x, axis).constant();
  require(size.has_value(), "a size that it needs is not a constant");
  return *size;
}

int64_t knownAxis(Var x, int64_t axis) {
  const int64_t rank = knownRank(x);
  require(axis >= -rank && axis < rank, "an axis is out of range");
  return axis < 0 ? axis + rank : axis;
}

Tensor knownValues(Var x) {
  std::optional<Tensor> values = rewrite::smallConstant(x.builder->rewriter, x.id);
  require(values.has_value(), "an input that it needs is not a constant");
  return std::move(*values);
}

bool hasOneElement(Var x) {
  const std::optional<Dims> dims = x.builder->rewriter.shape(x.id).dims();
  return dims && elementCount(*dims) == 1;
}

bool haveSameSize(Var a, int64_t axisOfA, Var b, int64_t axisOfB) {
  return rewrite::areEqual(inferredSize(a, axisOfA), inferredSize(b, axisOfB));
}

bool isSmallInteger(ElementType type) { return type == ElementType::Bool || (isInteger(type) && bitWidth(type) <= 16); }

}  // namespace onnxscope::lowering
