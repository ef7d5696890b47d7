#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// Elementwise operators that exporters compute sizes with. A truth is the element 0 or 1.
namespace onnxscope::shapes {
namespace {

using enum ElementType;
using Unary = Dim (*)(Op&, const Dim&);
using Binary = Dim (*)(Op&, const Dim&, const Dim&);

// The narrow types overflow or round at sizes that do occur.
bool holdsSizes(ElementType type) {
  return type == Int64 || type == Int32 || type == Bool || type == Float32 || type == Float64;
}

Dim fitted(const Dim& element, ElementType type) {
  return overflows(element, type) ? Dim{{}, element.origin} : element;
}

bool onFloats(const Op& op) { return isFloating(op.type(0)); }

Condition isTrue(const Dim& element) { return !isEqual(element, 0); }

Dim truth(Op& op, const Condition& condition, Axes from) {
  return op.derive(select(op.simplify(condition), 1, 0), from);
}

// Whether the output's elements follow from the inputs'.
bool broadcastAll(Op& op) {
  // Before opset 7, the second operand is aligned by an attribute.
  if (op.node().attribute("broadcast")) {
    op.copyShape(0);
    return false;
  }
  std::vector<int> inputs(op.inputCount());
  std::iota(inputs.begin(), inputs.end(), 0);
  broadcastInputs(op, inputs);
  return std::ranges::all_of(inputs, [&](int input) { return op.in(input).elements && holdsSizes(op.type(input)); });
}

template <Unary compute, bool fromAnyType = false>
void unary(Op& op) {
  op.copyShape(0);
  if (!op.in(0).elements || !(fromAnyType || holdsSizes(op.type(0))) || op.in(0).elements->size() > mostElements)
    return;
  Shape elements;
  for (const Dim& element : *op.in(0).elements) elements.push_back(fitted(compute(op, element), op.out().element));
  op.out().elements = std::move(elements);
}

template <Binary compute>
void folding(Op& op) {
  if (op.out().element == Undefined) op.setType(op.type(1));
  if (!broadcastAll(op)) return;
  fillElements(op, [&](const Dims& position) {
    Dim result = elementAt(op.in(0), position);
    for (int i = 1; i < op.inputCount(); ++i) result = compute(op, result, elementAt(op.in(i), position));
    return fitted(result, op.out().element);
  });
}

template <Expr (*onIntegers)(const Expr&, const Expr&), Real (*onReals)(const Real&, const Real&, ElementType)>
Dim numeric(Op& op, const Dim& a, const Dim& b) {
  return onFloats(op) ? op.element(onReals(op.real(a), op.real(b), op.type(0)), {a, b})
                      : op.derive(onIntegers(a, b), {a, b});
}

constexpr Binary plus = numeric<onnxscope::operator+, add>;
constexpr Binary minus = numeric<onnxscope::operator-, subtract>;
constexpr Binary times = numeric<onnxscope::operator*, multiply>;

Expr truncated(Op& op, const Expr& a, const Expr& b) {
  return op.isSurelyAtLeast(a, 0) && op.isSurelyAtLeast(b, 0) ? floorDiv(a, b) : truncDiv(a, b);
}

Dim over(Op& op, const Dim& a, const Dim& b) {
  return onFloats(op) ? op.element(divide(op.real(a), op.real(b), op.type(0)), {a, b})
                      : op.derive(truncated(op, a, b), {a, b});
}

Dim remainder(Op& op, const Dim& a, const Dim& b) {
  const bool floored = !op.integer("fmod", 0) || (op.isSurelyAtLeast(a, 0) && op.isSurelyAtLeast(b, 0));
  return op.derive(floored ? mod(a, b) : a - b * truncDiv(a, b), {a, b});
}

Dim power(Op& op, const Dim& base, const Dim& exponent) {
  const auto x = op.real(base).number;
  const auto y = op.real(exponent).number;
  if (x && y) {
    const double result = std::pow(*x, *y);
    return op.element(onFloats(op) ? Real::of(result, op.type(0)) : Real::of(std::trunc(result), Float64),
                      {base, exponent});
  }
  return op.derive(y == 1 ? base.expr : y == 2 ? base * base : Expr(), {base, exponent});
}

// Integers decide by their expressions, and other floats only where both are numbers.
template <class OnNumbers>
Condition compared(Op& op, const Dim& a, const Dim& b, Condition (*relation)(const Expr&, const Expr&)) {
  if (a.fraction < 0 && b.fraction < 0) return relation(a, b);
  const auto x = op.real(a).number;
  const auto y = op.real(b).number;
  return conditionOf(!x || !y ? Truth::Unknown : OnNumbers()(*x, *y) ? Truth::Yes : Truth::No);
}

Dim equalTo(Op& op, const Dim& a, const Dim& b) {
  return truth(op, compared<std::equal_to<>>(op, a, b, isEqual), {a, b});
}
Dim less(Op& op, const Dim& a, const Dim& b) { return truth(op, compared<std::less<>>(op, a, b, isLess), {a, b}); }
Dim atMost(Op& op, const Dim& a, const Dim& b) {
  return truth(op, compared<std::less_equal<>>(op, a, b, isAtMost), {a, b});
}
Dim greater(Op& op, const Dim& a, const Dim& b) { return less(op, b, a); }
Dim atLeast(Op& op, const Dim& a, const Dim& b) { return atMost(op, b, a); }
Dim both(Op& op, const Dim& a, const Dim& b) { return truth(op, isTrue(a) && isTrue(b), {a, b}); }
Dim any(Op& op, const Dim& a, const Dim& b) { return truth(op, isTrue(a) || isTrue(b), {a, b}); }
Dim differing(Op& op, const Dim& a, const Dim& b) { return truth(op, !isEqual(a, b), {a, b}); }

Dim chosen(Op& op, const Condition& condition, const Dim& then, const Dim& otherwise) {
  const Truth known = op.decide(condition);
  if (known != Truth::Unknown) return known == Truth::Yes ? then : otherwise;
  return op.derive(select(condition, then, otherwise), {then, otherwise});
}

template <bool wantsLeast>
Dim extreme(Op& op, const Dim& a, const Dim& b) {
  if (a.fraction < 0 && b.fraction < 0) return op.derive(wantsLeast ? minimum(a, b) : maximum(a, b), {a, b});
  return chosen(op, compared<std::less<>>(op, a, b, isLess), wantsLeast ? a : b, wantsLeast ? b : a);
}

Dim negated(Op& op, const Dim& a) { return minus(op, {0}, a); }
Dim absolute(Op& op, const Dim& a) { return extreme<false>(op, a, negated(op, a)); }
Dim rectified(Op& op, const Dim& a) { return extreme<false>(op, a, {0}); }
Dim sign(Op& op, const Dim& a) { return op.derive(maximum(minimum(a, 1), -1), {a}); }
Dim inverted(Op& op, const Dim& a) { return truth(op, !isTrue(a), {a}); }
Dim reciprocal(Op& op, const Dim& a) { return over(op, {1}, a); }
Dim floored(Op& op, const Dim& a) { return op.derive(op.real(a).floor(), {a}); }
Dim ceiled(Op& op, const Dim& a) { return op.derive(op.real(a).ceil(), {a}); }

Dim rounded(Op& op, const Dim& a) {
  const auto number = op.real(a).number;
  return number ? op.element(Real::of(std::nearbyint(*number), op.type(0)), {a}) : op.derive(a, {a});
}

Dim root(Op& op, const Dim& a) {
  const auto number = op.real(a).number;
  return op.element(number ? Real::of(std::sqrt(*number), op.type(0)) : Real{}, {a});
}

Dim clipped(Op& op, const Dim& a) {
  const auto limited = [&](const Dim& value, Binary limit, const char* attribute, int input) {
    const auto bound = op.node().floatAttribute(attribute);
    if (bound) return limit(op, value, op.element(Real::of(*bound, Float32), {}));
    return op.has(input) ? limit(op, value, op.scalar(input)) : value;
  };
  return limited(limited(a, extreme<false>, "min", 1), extreme<true>, "max", 2);
}

// Converting a model to float16 sends Resize's scales there and back.
bool fitsFloat16(double number) { return std::abs(number) <= 32 && number * 64 == std::floor(number * 64); }

Dim converted(Op& op, const Dim& a) {
  const ElementType to = op.out().element;
  if (to == Bool) return truth(op, isTrue(a), {a});
  if (!isFloating(to)) return a.fraction < 0 ? a : op.derive(op.real(a).trunc(), {a});
  const auto number = op.real(a).number;
  if (to == Float16) return number && fitsFloat16(*number) ? a : Dim{};
  return number ? op.element(Real::of(*number, to), {a}) : a;
}

void convert(Op& op, ElementType to) {
  op.setType(to);
  holdsSizes(to) || to == Float16 ? unary<converted, true>(op) : op.copyShape(0);
  const auto& extremes = op.in(0).extremes;
  const bool allOnes = extremes && extremes->least.expr == 1 && extremes->greatest.expr == 1;
  const bool fits = extremes && !overflows(extremes->least, to) && !overflows(extremes->greatest, to);
  if (((to == Int64 || to == Int32) && fits) || allOnes) op.out().extremes = extremes;
}

void cast(Op& op) { convert(op, op.typeAttribute("to", Undefined)); }

void castLike(Op& op) { convert(op, op.type(1)); }

void where(Op& op) {
  op.setType(op.type(op.type(1) == Undefined ? 2 : 1));
  if (!broadcastAll(op)) return;
  fillElements(op, [&](const Dims& at) {
    return chosen(op, isTrue(elementAt(op.in(0), at)), elementAt(op.in(1), at), elementAt(op.in(2), at));
  });
}

// Every element of one meets every element of the other, as in positions + offset and row - column.
bool pairsAll(Axes a, Axes b) {
  for (int i = -1; i >= -std::min(a.size(), b.size()); --i) {
    if (a[i].expr != 1 && b[i].expr != 1) return false;
  }
  return true;
}

// From one iteration of a loop to the next.
bool mayVary(Op& op, const Extremes& extremes) {
  const SymbolTable& symbols = op.engine().symbols();
  return extremes.overIterations || symbols.anyFromData(extremes.least.expr.symbols()) ||
         symbols.anyFromData(extremes.greatest.expr.symbols());
}

// Add, Sub and Mul, by which exporters compute indices such as row * width + column.
template <Binary compute>
void onIndices(Op& op) {
  folding<compute>(op);
  if ((!op.in(0).extremes && !op.in(1).extremes) || !pairsAll(op.shape(0), op.shape(1))) return;
  const auto a = extremesOf(op, 0);
  const auto b = extremesOf(op, 1);
  if (!a || !b || (a->overIterations && mayVary(op, *b)) || (b->overIterations && mayVary(op, *a))) return;
  const bool multiplies = op.node().is("Mul");
  const bool subtracts = op.node().is("Sub");
  if (multiplies && (onFloats(op) || !op.isSurelyAtLeast(a->least, 0) || !op.isSurelyAtLeast(b->least, 0))) return;
  const Dim least = compute(op, a->least, subtracts ? b->greatest : b->least);
  const Dim greatest = compute(op, a->greatest, subtracts ? b->least : b->greatest);
  const ElementType type = op.out().element;
  if (!holdsSizes(type) || overflows(least, type) || overflows(greatest, type)) return;
  const bool consecutive = !multiplies && a->consecutive && productOf(op.shape(1)) == 1;
  op.setExtremes({least, greatest, consecutive, a->overIterations || b->overIterations});
}

void identity(Op& op) {
  op.out() = op.in(0);
  op.out().absent = false;
}

}  // namespace

Family arithmeticRules() {
  return {
      {"Identity MemcpyFromHost MemcpyToHost", identity},
      {"Cast", cast},
      {"CastLike", castLike},
      {"Add", onIndices<plus>},
      {"Sub", onIndices<minus>},
      {"Sum", folding<plus>},
      {"Mul", onIndices<times>},
      {"Div", folding<over>},
      {"Mod", folding<remainder>},
      {"Pow", folding<power>},
      {"Min", folding<extreme<true>>},
      {"Max", folding<extreme<false>>},
      {"Mean", [](Op& op) { broadcastAll(op); }},
      {"Equal", giving<Bool, folding<equalTo>>},
      {"Less", giving<Bool, folding<less>>},
      {"LessOrEqual", giving<Bool, folding<atMost>>},
      {"Greater", giving<Bool, folding<greater>>},
      {"GreaterOrEqual", giving<Bool, folding<atLeast>>},
      {"And", giving<Bool, folding<both>>},
      {"Or", giving<Bool, folding<any>>},
      {"Xor", giving<Bool, folding<differing>>},
      {"Not", giving<Bool, unary<inverted>>},
      {"Where", where},
      {"Neg", unary<negated>},
      {"Abs", unary<absolute>},
      {"Relu", unary<rectified>},
      {"Sign", unary<sign>},
      {"Reciprocal", unary<reciprocal>},
      {"Floor", unary<floored>},
      {"Ceil", unary<ceiled>},
      {"Round", unary<rounded>},
      {"Sqrt", unary<root>},
      {"Clip", unary<clipped>},
  };
}

}  // namespace onnxscope::shapes
