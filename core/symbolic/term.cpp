#include "core/symbolic/term.h"

#include <algorithm>

namespace onnxscope::symbolic {
namespace {

template <class T>
int order(const T& a, const T& b) {
  return a < b ? -1 : b < a;
}

template <class T, class Compare>
int orderEach(const std::vector<T>& a, const std::vector<T>& b, Compare compareItems) {
  if (a.size() != b.size()) return order(a.size(), b.size());
  for (size_t i = 0; i < a.size(); ++i) {
    if (const int result = compareItems(a[i], b[i])) return result;
  }
  return 0;
}

constexpr auto byValue = [](const auto& a, const auto& b) { return compare(a, b); };

int compareMonomials(const Monomial& a, const Monomial& b) {
  const int result =
      orderEach(a.factors, b.factors, [](const AtomPtr& x, const AtomPtr& y) { return compare(*x, *y); });
  return result ? result : order(a.coefficient, b.coefficient);
}

int compareIntervals(Interval a, Interval b) { return order(std::pair(a.low, a.high), std::pair(b.low, b.high)); }

}  // namespace

Measure measureOf(const Expr& expr) {
  return expr.term() ? expr.term()->measure : Measure{static_cast<size_t>(expr.constant().value_or(-7)), 1};
}

Measure measureOf(const Condition& condition) { return condition.term() ? condition.term()->measure : Measure{}; }

int compare(const Atom& a, const Atom& b) {
  if (&a == &b) return 0;
  if (a.kind != b.kind) return order(a.kind, b.kind);
  if (a.kind == Atom::Kind::Symbol) return a.name.compare(b.name);
  const int result = orderEach(a.operands, b.operands, byValue);
  return result ? result : compare(a.condition, b.condition);
}

int compare(const Expr& a, const Expr& b) {
  if (a.term() == b.term()) return order(a.constant(), b.constant());
  if (!a.term() || !b.term()) return a.term() ? -1 : 1;
  const int result = orderEach(a.term()->monomials, b.term()->monomials, compareMonomials);
  return result ? result : order(a.term()->constant, b.term()->constant);
}

int compare(const Condition& a, const Condition& b) {
  const Condition::Term* x = a.term();
  const Condition::Term* y = b.term();
  if (x == y) return 0;
  if (!x || !y) return x ? 1 : -1;
  if (x->kind != y->kind) return order(x->kind, y->kind);
  if (x->kind != ConditionKind::Member) return orderEach(x->parts, y->parts, byValue);
  const int result = compare(x->subject, y->subject);
  return result ? result : orderEach(x->members.intervals(), y->members.intervals(), compareIntervals);
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

size_t hashOf(const Expr& expr) { return measureOf(expr).hash; }

size_t hashOf(const Condition& condition) { return measureOf(condition).hash; }

Expr Expr::symbol(std::string identifier) { return exprOf(Atom{.name = std::move(identifier)}); }

std::optional<std::string> Expr::asSymbol() const {
  const Atom* atom = atomOf(*this);
  if (!atom || atom->kind != Atom::Kind::Symbol) return std::nullopt;
  return atom->name;
}

bool Expr::operator==(const Expr& other) const {
  if (term_ == other.term_) return constant_ == other.constant_;
  return hashOf(*this) == hashOf(other) && compare(*this, other) == 0;
}

bool Condition::operator==(const Condition& other) const {
  return hashOf(*this) == hashOf(other) && compare(*this, other) == 0;
}

}  // namespace onnxscope
