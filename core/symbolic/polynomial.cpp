#include <algorithm>
#include <numeric>

#include "core/base/limits.h"
#include "core/symbolic/bounds.h"

namespace onnxscope::symbolic {
namespace {

bool precedes(const AtomPtr& a, const AtomPtr& b) { return compare(*a, *b) < 0; }

// Graded and lexicographic, which long division needs.
int compareFactors(const Monomial& a, const Monomial& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size() ? -1 : 1;
  for (size_t i = 0; i < a.factors.size(); ++i) {
    if (const int result = compare(*a.factors[i], *b.factors[i])) return result;
  }
  return 0;
}

// With the constant as a monomial of no factors.
std::vector<Monomial> allTermsOf(const Expr& expr) {
  const auto monomials = monomialsOf(expr);
  std::vector<Monomial> terms(monomials.begin(), monomials.end());
  if (constantOf(expr) != 0) terms.push_back({constantOf(expr), {}});
  return terms;
}

// The lowest number is refused too, so that a stored one can always be negated.
bool addTo(int64_t& total, int64_t value) {
  return !__builtin_add_overflow(total, value, &total) && total != Interval::lowest;
}

Expr termFrom(std::vector<Monomial> monomials, int64_t constant) {
  if (monomials.empty()) return constant;
  Measure measure{static_cast<size_t>(constant), constant != 0};
  for (const Monomial& monomial : monomials) {
    if (monomial.coefficient == Interval::lowest) return {};
    measure.add({static_cast<size_t>(monomial.coefficient), monomial.coefficient != 1});
    for (const AtomPtr& factor : monomial.factors) measure.add(factor->measure);
  }
  if (constant == Interval::lowest || measure.size > limits::expressionSize) return {};
  return Expr(std::make_shared<const Expr::Term>(Expr::Term{std::move(monomials), constant, measure}));
}

Expr monomialQuotient(const Monomial& a, const Monomial& b) {
  if (a.coefficient % b.coefficient != 0 ||
      !std::includes(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(), precedes)) {
    return {};
  }
  Monomial quotient{a.coefficient / b.coefficient, {}};
  std::set_difference(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                      std::back_inserter(quotient.factors), precedes);
  return sumOf({std::move(quotient)});
}

Expr quotientByNumber(const Expr& a, int64_t divisor) {
  if (divisor == 1) return a;
  if (divisor == -1) return -a;
  if (divisor == 0) return {};
  std::vector<Monomial> terms = allTermsOf(a);
  for (Monomial& term : terms) {
    if (term.coefficient % divisor != 0) return {};
    term.coefficient /= divisor;
  }
  return sumOf(std::move(terms));
}

}  // namespace

std::span<const Monomial> monomialsOf(const Expr& expr) {
  return expr.term() ? std::span<const Monomial>(expr.term()->monomials) : std::span<const Monomial>();
}

int64_t constantOf(const Expr& expr) { return expr.term() ? expr.term()->constant : expr.constant().value_or(0); }

Expr sumOf(std::vector<Monomial> monomials, int64_t constant) {
  std::sort(monomials.begin(), monomials.end(), [](const auto& a, const auto& b) { return compareFactors(a, b) < 0; });
  size_t kept = 0;
  for (size_t i = 0; i < monomials.size(); ++i) {
    if (monomials[i].factors.empty()) {
      if (!addTo(constant, monomials[i].coefficient)) return {};
    } else if (kept > 0 && compareFactors(monomials[kept - 1], monomials[i]) == 0) {
      if (!addTo(monomials[kept - 1].coefficient, monomials[i].coefficient)) return {};
    } else {
      std::swap(monomials[kept++], monomials[i]);
    }
  }
  monomials.resize(kept);
  std::erase_if(monomials, [](const Monomial& monomial) { return monomial.coefficient == 0; });
  return termFrom(std::move(monomials), constant);
}

Expr exprOf(const AtomPtr& atom) { return termFrom({{1, {atom}}}, 0); }

Expr exprOf(Atom atom) {
  atom.measure = {std::hash<std::string>{}(atom.name) + static_cast<size_t>(atom.kind), 1, atom.isChoice()};
  if (atom.kind == Atom::Kind::Symbol) atom.measure.symbols = uint64_t{1} << (atom.measure.hash % 64);
  for (const Expr& operand : atom.operands) {
    if (!operand.isKnown()) return {};
    atom.measure.add(measureOf(operand));
  }
  atom.measure.add(measureOf(atom.condition));
  atom.range = Bounds().rangeFromOperands(atom);
  return exprOf(std::make_shared<const Atom>(std::move(atom)));
}

const Atom* atomOf(const Expr& expr) {
  const auto monomials = monomialsOf(expr);
  if (monomials.size() != 1 || constantOf(expr) != 0) return nullptr;
  return monomials[0].coefficient == 1 && monomials[0].factors.size() == 1 ? monomials[0].factors[0].get() : nullptr;
}

std::vector<AtomPtr> atomsOf(const Expr& expr) {
  std::vector<AtomPtr> atoms;
  for (const Monomial& monomial : monomialsOf(expr)) {
    atoms.insert(atoms.end(), monomial.factors.begin(), monomial.factors.end());
  }
  std::sort(atoms.begin(), atoms.end(), [](const AtomPtr& a, const AtomPtr& b) {
    return a->measure.size != b->measure.size ? a->measure.size > b->measure.size : precedes(b, a);
  });
  const auto same = [](const AtomPtr& a, const AtomPtr& b) { return compare(*a, *b) == 0; };
  atoms.erase(std::unique(atoms.begin(), atoms.end(), same), atoms.end());
  return atoms;
}

Expr commonFactor(const Expr& expr) {
  if (!expr.term()) return expr;
  Monomial common{constantOf(expr), {}};
  if (common.coefficient == 0) common.factors = monomialsOf(expr)[0].factors;
  for (const Monomial& monomial : monomialsOf(expr)) {
    Monomial shared{std::gcd(common.coefficient, monomial.coefficient), {}};
    std::set_intersection(common.factors.begin(), common.factors.end(), monomial.factors.begin(),
                          monomial.factors.end(), std::back_inserter(shared.factors), precedes);
    common = std::move(shared);
  }
  return sumOf({std::move(common)});
}

Scaled scaledOf(const Expr& expr) {
  const auto monomials = monomialsOf(expr);
  if (monomials.empty()) return {expr};
  int64_t scale = 0;
  for (const Monomial& monomial : monomials) scale = std::gcd(scale, monomial.coefficient);
  if (monomials[0].coefficient < 0) scale = -scale;
  if (scale == 1 && constantOf(expr) == 0) return {expr};
  std::vector<Monomial> reduced(monomials.begin(), monomials.end());
  for (Monomial& monomial : reduced) monomial.coefficient /= scale;
  return {termFrom(std::move(reduced), 0), scale, constantOf(expr)};
}

Linear linearIn(const Expr& expr, const Atom& atom) {
  std::vector<Monomial> with;
  std::vector<Monomial> without;
  for (Monomial monomial : monomialsOf(expr)) {
    const size_t power =
        std::erase_if(monomial.factors, [&](const AtomPtr& factor) { return !compare(*factor, atom); });
    if (power > 1) return {};
    (power == 1 ? with : without).push_back(std::move(monomial));
  }
  return {sumOf(std::move(with)), termFrom(std::move(without), constantOf(expr))};
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

Expr operator+(const Expr& a, const Expr& b) {
  int64_t constant = 0;
  if (!a.isKnown() || !b.isKnown() || __builtin_add_overflow(constantOf(a), constantOf(b), &constant)) return {};
  if (!a.term() && !b.term()) return constant;
  if (a.constant() == 0) return b;
  if (b.constant() == 0) return a;
  std::vector<Monomial> monomials(monomialsOf(a).begin(), monomialsOf(a).end());
  monomials.insert(monomials.end(), monomialsOf(b).begin(), monomialsOf(b).end());
  return sumOf(std::move(monomials), constant);
}

Expr operator-(const Expr& a, const Expr& b) { return a.isKnown() && a == b ? Expr(0) : a + -b; }

Expr operator-(const Expr& a) { return a * -1; }

Expr operator*(const Expr& a, const Expr& b) {
  if (!a.isKnown() || !b.isKnown()) return {};
  if (a.constant() == 1) return b;
  if (b.constant() == 1) return a;
  if (!a.term() && !b.term()) {
    int64_t product = 0;
    return __builtin_mul_overflow(constantOf(a), constantOf(b), &product) ? Expr() : Expr(product);
  }
  const std::vector<Monomial> left = allTermsOf(a);
  const std::vector<Monomial> right = allTermsOf(b);
  if (left.size() * right.size() > limits::expressionSize) return {};
  std::vector<Monomial> products;
  for (const Monomial& x : left) {
    for (const Monomial& y : right) {
      Monomial& product = products.emplace_back();
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &product.coefficient)) return {};
      product.factors.resize(x.factors.size() + y.factors.size());
      std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(), product.factors.begin(),
                 precedes);
    }
  }
  return sumOf(std::move(products));
}

Expr exactQuotient(const Expr& a, const Expr& b) {
  if (!a.isKnown() || !b.isKnown()) return {};
  if (b.constant()) return quotientByNumber(a, *b.constant());
  if (a == b) return 1;
  Expr quotient = 0;
  Expr remainder = a;
  while (remainder.term() && quotient.isKnown()) {
    const Expr step = monomialQuotient(monomialsOf(remainder)[0], monomialsOf(b)[0]);
    quotient = quotient + step;
    remainder = remainder - step * b;
  }
  return remainder.constant() == 0 ? quotient : Expr();
}

}  // namespace onnxscope
