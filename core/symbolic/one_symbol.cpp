#include <algorithm>
#include <numeric>

#include "core/symbolic/term.h"

// A chain of strided layers gives conditions in one symbol. Solving them gives "height >= 29" and "width % 16 == 0".
namespace onnxscope::symbolic {
namespace {

constexpr int64_t longestPeriod = 1024;
constexpr int64_t largestSize = int64_t{1} << 48;
constexpr size_t mostIntervals = 4;

bool neverFalls(const Expr& expr) {
  for (const Monomial& monomial : monomialsOf(expr)) {
    if (monomial.coefficient < 0) return false;
    for (const AtomPtr& atom : monomial.factors) {
      const bool keepsOrder = atom->kind == Atom::Kind::Symbol || atom->divisor() || atom->kind == Atom::Kind::Min ||
                              atom->kind == Atom::Kind::Max;
      if (!keepsOrder || (monomial.factors.size() > 1 && atom->range.low < 0)) return false;
      if (!std::all_of(atom->operands.begin(), atom->operands.end(), neverFalls)) return false;
    }
  }
  return true;
}

// The least size at which the subject exceeds the bound; "no bound" if it never does.
int64_t firstAbove(const Expr& subject, const std::string& symbol, int64_t bound) {
  Sizes sizes{{symbol, 0}};
  const auto isAbove = [&](int64_t size) {
    sizes.begin()->second = size;
    return subject.evaluate(sizes).value_or(Interval::highest) > bound;
  };
  int64_t below = -1;
  int64_t above = 0;
  for (; !isAbove(above); above = above * 4 + 1) {
    if (above > largestSize) return Interval::highest;
    below = above;
  }
  while (above - below > 1) {
    const int64_t middle = std::midpoint(below, above);
    (isAbove(middle) ? above : below) = middle;
  }
  return above;
}

Condition solveRising(const Expr& subject, const std::string& symbol, const IntervalSet& members) {
  IntervalSet sizes;
  for (const Interval part : members.intervals()) {
    const int64_t first = part.low == Interval::lowest ? 0 : firstAbove(subject, symbol, part.low - 1);
    const int64_t past = part.high == Interval::highest ? part.high : firstAbove(subject, symbol, part.high);
    if (first != Interval::highest) sizes.add({first, past == Interval::highest ? past : past - 1});
  }
  return isMember(Expr::symbol(symbol), sizes);
}

// A step of the symbol that always changes the expression by the same amount; 0 if there is no short one.
int64_t strideOf(const Expr& expr) {
  int64_t stride = 1;
  for (const Monomial& monomial : monomialsOf(expr)) {
    const Atom& atom = *monomial.factors[0];
    if (monomial.factors.size() > 1) return 0;
    if (atom.kind == Atom::Kind::Symbol) continue;
    if (!atom.divisor() || *atom.divisor() > longestPeriod) return 0;
    stride = std::lcm(stride, strideOf(atom.operands[0]) * *atom.divisor());
    if (stride > longestPeriod) return 0;
  }
  return stride;
}

std::optional<Condition> byRemainder(const std::string& symbol, int64_t period,
                                     const std::function<bool(const Sizes&)>& holdsAt) {
  Sizes sizes{{symbol, 0}};
  std::vector<char> holds;
  for (int64_t& size = sizes.begin()->second; size < period; ++size) holds.push_back(holdsAt(sizes));
  int64_t shortest = 1;
  while (period % shortest != 0 || !std::equal(holds.begin() + shortest, holds.end(), holds.begin())) ++shortest;
  if (shortest == 1) return conditionOf(holds[0] ? Truth::Yes : Truth::No);

  IntervalSet remainders;
  for (int64_t size = 0; size < shortest; ++size) {
    if (holds[size]) remainders.add({size, size});
  }
  if (remainders.intervals().size() > mostIntervals) return std::nullopt;
  return conditionFrom({ConditionKind::Member, {}, mod(Expr::symbol(symbol), shortest), remainders});
}

}  // namespace

std::optional<Condition> solveForSymbol(const Expr& subject, const IntervalSet& members) {
  const std::vector<std::string> symbols = subject.symbols();
  if (symbols.size() != 1) return std::nullopt;
  const std::string& symbol = symbols[0];
  if (neverFalls(subject)) return solveRising(subject, symbol, members);

  const int64_t period = strideOf(subject);
  const auto first = subject.evaluate({{symbol, 0}});
  if (period == 0 || !first || first != subject.evaluate({{symbol, period}})) return std::nullopt;
  return byRemainder(symbol, period,
                     [&](const Sizes& sizes) { return members.contains(subject.evaluate(sizes).value_or(0)); });
}

const Atom* remainderSymbol(const Condition& condition) {
  if (!is(condition, ConditionKind::Member)) return nullptr;
  const auto terms = monomialsOf(condition.term()->subject);
  if (terms.size() != 2 || terms[0].coefficient != 1 || terms[0].factors.size() != 1) return nullptr;
  const Atom& symbol = *terms[0].factors[0];
  const Atom& quotient = *terms[1].factors[0];
  if (symbol.kind != Atom::Kind::Symbol || quotient.divisor() != -terms[1].coefficient) return nullptr;
  return quotient.operands[0].asSymbol() == symbol.name ? &symbol : nullptr;
}

std::optional<Condition> mergeRemainders(ConditionKind kind, const Condition& a, const Condition& b) {
  const Atom* symbol = remainderSymbol(a);
  const Atom* other = symbol ? remainderSymbol(b) : nullptr;
  if (!other || symbol->name != other->name) return std::nullopt;
  const int64_t period = std::lcm(strideOf(a.term()->subject), strideOf(b.term()->subject));
  if (period == 0 || period > longestPeriod) return std::nullopt;
  return byRemainder(symbol->name, period, [&](const Sizes& sizes) {
    const int holding = (a.evaluate(sizes) == Truth::Yes) + (b.evaluate(sizes) == Truth::Yes);
    return holding >= (kind == ConditionKind::And ? 2 : 1);
  });
}

}  // namespace onnxscope::symbolic
