#pragma once

#include <functional>
#include <limits>
#include <string_view>

#include "core/symbolic/condition.h"

// Arithmetic and logic on sizes. A result is unknown when an operand is, when it overflows or divides by zero, and
// when it outgrows limits::expressionSize. core/symbolic/facts.h simplifies further under assumptions.
namespace onnxscope {

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr operator*(const Expr& a, const Expr& b);
// Python's // and %.
Expr floorDiv(const Expr& a, const Expr& b);
Expr mod(const Expr& a, const Expr& b);
Expr ceilDiv(const Expr& a, const Expr& b);
// Rounds towards zero, as C and ONNX's Div do.
Expr truncDiv(const Expr& a, const Expr& b);
// a / b where b divides a as a polynomial does; otherwise unknown.
Expr exactQuotient(const Expr& a, const Expr& b);
Expr minimum(const Expr& a, const Expr& b);
Expr maximum(const Expr& a, const Expr& b);
// Whichever is not 1. It has a value only where canBroadcast(a, b) holds.
Expr broadcast(const Expr& a, const Expr& b);
Expr select(const Condition& condition, const Expr& then, const Expr& otherwise);

Condition conditionOf(Truth truth);
Condition isEqual(const Expr& a, const Expr& b);
Condition isAtMost(const Expr& a, const Expr& b);
Condition isAtLeast(const Expr& a, const Expr& b);
Condition isLess(const Expr& a, const Expr& b);
Condition isMultiple(const Expr& a, const Expr& divisor);
Condition canBroadcast(const Expr& a, const Expr& b);
Condition operator&&(const Condition& a, const Condition& b);
Condition operator||(const Condition& a, const Condition& b);
Condition operator!(const Condition& a);

// `rule || empty`, where `empty` says that a tensor has no elements. Its sentence states only the rule.
Condition unlessEmpty(const Condition& rule, const Condition& empty);
// The rule of such a condition; any other is returned as it is.
Condition whenNotEmpty(const Condition& condition);
// Its exception; false for any other.
Condition whenEmpty(const Condition& condition);
// `!premise || conclusion`, keeping such a condition's rule apart.
Condition implies(const Condition& premise, const Condition& conclusion);
// Conditions that hold together exactly when this one does: the sides of its "and".
std::vector<Condition> clausesOf(const Condition& condition);
// False when it was built from an unknown expression.
bool isKnown(const Condition& condition);

// Yes if it holds for all sizes, No if for none.
Truth truthOf(const Condition& condition);
Truth equal(const Expr& a, const Expr& b);

// The integers from low to high. The extremes of int64_t stand for "no bound".
struct Interval {
  static constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
  static constexpr int64_t highest = std::numeric_limits<int64_t>::max();

  int64_t low = lowest;
  int64_t high = highest;

  bool contains(int64_t value) const { return low <= value && value <= high; }
  bool operator==(const Interval&) const = default;
};

// Holds every value that the expression can take, and perhaps more.
Interval rangeOf(const Expr& expr);

// By identifier. Symbols that it lacks stay as they are.
using Substitution = std::map<std::string, Expr, std::less<>>;
Expr substitute(const Expr& expr, const Substitution& replacements);
Condition substitute(const Condition& condition, const Substitution& replacements);
Expr substitute(const Expr& expr, const Sizes& sizes);
Condition substitute(const Condition& condition, const Sizes& sizes);

// Reads what Expr::text() writes, and what exporters store: "past + 1", "floor(height/2)", "Max(1, n)".
// `resolve` gives a name's meaning. The result is unknown if a name has none, or the text is no integer expression.
Expr parseExpr(std::string_view text, const std::function<Expr(std::string_view name)>& resolve);

size_t hashOf(const Expr& expr);
size_t hashOf(const Condition& condition);

}  // namespace onnxscope

template <>
struct std::hash<onnxscope::Expr> {
  size_t operator()(const onnxscope::Expr& expr) const noexcept { return hashOf(expr); }
};

template <>
struct std::hash<onnxscope::Condition> {
  size_t operator()(const onnxscope::Condition& condition) const noexcept { return hashOf(condition); }
};
