#include <algorithm>
#include <numeric>

#include "core/symbolic/bounds.h"

namespace onnxscope::symbolic {
namespace {

int64_t floorQuotient(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

// (x // m + y) // n is (x + m * y) // (m * n), and a choice between sizes is a choice between their quotients.
std::optional<Expr> pushedInside(const Expr& dividend, int64_t divisor) {
  for (const AtomPtr& atom : atomsOf(dividend)) {
    if (atom->kind == Atom::Kind::Symbol) break;
    const auto [slope, rest] = linearIn(dividend, *atom);
    if (!rest.constant() || !slope.constant()) break;
    if (atom->divisor() && slope == 1) {
      return floorDiv(atom->operands[0] + rest * *atom->divisor(), Expr(divisor) * *atom->divisor());
    }
    if (atom->isChoice() && atom->kind != Atom::Kind::Broadcast) {
      std::vector<Expr> quotients;
      for (const Expr& operand : atom->operands) quotients.push_back(floorDiv(operand * slope + rest, divisor));
      return rebuilt(*atom, std::move(quotients), atom->condition);
    }
  }
  return std::nullopt;
}

// What is left inside has a positive first coefficient, no divisor in common with `divisor`, and a constant below it.
Expr floorDivByNumber(const Expr& dividend, int64_t divisor) {
  const int64_t constant = constantOf(dividend);
  if (dividend.constant()) return floorQuotient(constant, divisor);

  std::vector<Monomial> whole;
  std::vector<Monomial> inside;
  int64_t common = divisor;
  for (const Monomial& monomial : monomialsOf(dividend)) {
    if (monomial.coefficient % divisor == 0) {
      whole.push_back({monomial.coefficient / divisor, monomial.factors});
    } else {
      inside.push_back(monomial);
      common = std::gcd(common, monomial.coefficient);
    }
  }
  const Expr outside = sumOf(std::move(whole), floorQuotient(constant, divisor));
  if (inside.empty()) return outside;

  const int64_t remainder = constant % divisor + (constant % divisor < 0 ? divisor : 0);
  const bool negative = inside[0].coefficient < 0;
  for (Monomial& monomial : inside) monomial.coefficient /= common;
  const Expr rest = sumOf(std::move(inside), remainder / common);
  divisor /= common;
  if (negative) return outside - floorDiv(divisor - 1 - rest, divisor);
  if (const auto pushed = pushedInside(rest, divisor)) return outside + *pushed;
  const Expr quotient = exprOf(Atom{Atom::Kind::FloorDiv, {rest, divisor}});
  const Interval range = rangeOf(quotient);
  return outside + (range.low == range.high ? Expr(range.low) : quotient);
}

Expr floorDivByExpr(const Expr& a, const Expr& b) {
  const Expr factor = commonFactor(b);
  const Expr sum = exactQuotient(b, factor);
  if (sum.term()) {
    if (const Expr quotient = exactQuotient(a, sum); quotient.isKnown()) return floorDiv(quotient, factor);
  }
  // A fresh atom keeps the two sides apart, so that what divides the total divides both.
  const Expr common = commonFactor(a * Expr::symbol({}) + b);
  if (common.isKnown() && common != 1) return floorDiv(exactQuotient(a, common), exactQuotient(b, common));
  return exprOf(Atom{Atom::Kind::FloorDiv, {a, b}});
}

}  // namespace

Expr withRemainders(const Expr& expr) {
  if (monomialsOf(expr).size() < 2) return expr;
  for (const AtomPtr& atom : atomsOf(expr)) {
    if (!atom->divisor()) continue;
    const auto [slope, rest] = linearIn(expr, *atom);
    const Expr times = exactQuotient(slope, *atom->divisor());
    const Expr others = rest + times * atom->operands[0];
    if (others.isKnown() && monomialsOf(others).size() < monomialsOf(rest).size()) {
      const Expr result = withRemainders(others) - times * exprOf(Atom{Atom::Kind::Mod, atom->operands});
      return result.isKnown() ? result : expr;
    }
  }
  return expr;
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

Expr floorDiv(const Expr& a, const Expr& b) {
  if (!a.isKnown() || !b.isKnown() || b == 0) return {};
  if (b == 1 || a == 0) return a;
  if (!b.constant()) return floorDivByExpr(a, b);
  return *b.constant() < 0 ? floorDiv(-a, -b) : floorDivByNumber(a, *b.constant());
}

Expr mod(const Expr& a, const Expr& b) {
  const Expr quotient = floorDiv(a, b);
  if (!quotient.isKnown()) return {};
  const Expr remainder = a - b * quotient;
  return b.constant() || remainder.constant() ? remainder : exprOf(Atom{Atom::Kind::Mod, {a, b}});
}

Expr ceilDiv(const Expr& a, const Expr& b) { return -floorDiv(-a, b); }

Expr truncDiv(const Expr& a, const Expr& b) {
  const Expr down = floorDiv(a, b);
  if (!down.isKnown() || (Bounds().provesNonNegative(a) && Bounds().provesNonNegative(b))) return down;
  return maximum(down, minimum(ceilDiv(a, b), 0));
}

}  // namespace onnxscope
