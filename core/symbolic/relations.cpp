#include <algorithm>

#include "core/symbolic/bounds.h"

// Brings "this expression lies in that set" to its simplest form.
namespace onnxscope::symbolic {
namespace {

// Each choice triples the work of splitting into cases.
constexpr int mostChoicesToSplit = 4;
constexpr int64_t largestScale = 4096;

Condition eachIs(ConditionKind kind, const std::vector<Expr>& operands, int64_t value) {
  std::vector<Condition> parts;
  for (const Expr& operand : operands) parts.push_back(isEqual(operand, value));
  return combine(kind, std::move(parts));
}

std::vector<Expr> factorsOf(const Expr& subject) {
  const Expr common = commonFactor(subject);
  std::vector<Expr> factors;
  for (const AtomPtr& atom : atomsOf(common)) factors.push_back(exprOf(atom));
  if (common != subject) factors.push_back(exactQuotient(subject, common));
  return factors;
}

// A product is 0 if a factor is, and a product or broadcast of sizes is 1 if all are.
std::optional<Condition> equalityByFactors(const Expr& subject, int64_t value) {
  if (value != 0 && value != 1) return std::nullopt;
  if (const Atom* atom = atomOf(subject)) {
    if (atom->kind == Atom::Kind::Broadcast && value == 1) return eachIs(ConditionKind::And, atom->operands, 1);
    return std::nullopt;
  }
  const std::vector<Expr> factors = factorsOf(subject);
  if (factors[0] == subject) return std::nullopt;
  if (value == 0) return eachIs(ConditionKind::Or, factors, 0);
  const auto isSize = [](const Expr& factor) { return rangeOf(factor).low >= 0; };
  if (std::all_of(factors.begin(), factors.end(), isSize)) return eachIs(ConditionKind::And, factors, 1);
  return std::nullopt;
}

// A broadcast equals one of its operands if each of the others does, or is 1.
std::optional<Condition> equalityOfBroadcast(const Expr& difference) {
  for (const AtomPtr& atom : atomsOf(difference)) {
    if (atom->kind != Atom::Kind::Broadcast) continue;
    const auto [slope, rest] = linearIn(difference, *atom);
    const Expr size = slope.constant() ? exactQuotient(-rest, slope) : Expr();
    if (!std::count(atom->operands.begin(), atom->operands.end(), size)) continue;
    Condition all;
    for (const Expr& operand : atom->operands) all = all && (isEqual(operand, size) || isEqual(operand, 1));
    return all;
  }
  return std::nullopt;
}

// With pairs that never differ in the other direction, such as a size and that size padded to whole windows, the two
// products are equal only if each pair is. `scale` is shared out among the second factors.
std::optional<Condition> equalityByPairs(const Monomial& plain, const Monomial& scaled, bool scaledIsLarger) {
  int64_t scale = std::abs(scaled.coefficient);
  Condition pairs;
  Condition zero = conditionOf(Truth::No);
  for (size_t i = 0; i < plain.factors.size(); ++i) {
    const Expr a = exprOf(plain.factors[i]);
    const auto twin = std::find_if(scaled.factors.begin(), scaled.factors.end(),
                                   [&](const AtomPtr& factor) { return exprOf(factor).symbols() == a.symbols(); });
    if (twin == scaled.factors.end() || rangeOf(a).low < 0 || (*twin)->range.low < 0) return std::nullopt;
    const Expr b = exprOf(*twin);
    const auto keepsOrder = [&](int64_t share) {
      return scale % share == 0 && Bounds().provesNonNegative(scaledIsLarger ? b * share - a : a - b * share);
    };
    int64_t share = scaledIsLarger && i + 1 < plain.factors.size() ? 1 : scale;
    while (share >= 1 && share <= scale && !keepsOrder(share)) share += scaledIsLarger ? 1 : -1;
    if (share < 1 || share > scale) return std::nullopt;
    scale /= share;
    pairs = pairs && isEqual(a, b * share);
    zero = zero || isEqual(scaledIsLarger ? b : a, 0);
  }
  return scale == 1 ? std::optional(pairs || zero) : std::nullopt;
}

std::optional<Condition> equalityOfProducts(const Expr& difference) {
  const auto terms = monomialsOf(difference);
  if (terms.size() != 2 || terms[1].coefficient > 0 || terms[1].factors.size() < 2) return std::nullopt;
  const Monomial& plain = terms[terms[0].coefficient != 1];
  const Monomial& scaled = terms[terms[0].coefficient == 1];
  // Each factor has a symbol of its own, so that the pairs are clear.
  const size_t count = difference.symbols().size();
  const auto isSeparable = [&](const Monomial& term) {
    const auto hasOneSymbol = [](const AtomPtr& factor) { return exprOf(factor).symbols().size() == 1; };
    return term.factors.size() == count && sumOf({term}).symbols().size() == count &&
           std::all_of(term.factors.begin(), term.factors.end(), hasOneSymbol);
  };
  if (std::abs(plain.coefficient) != 1 || std::abs(scaled.coefficient) > largestScale || !isSeparable(plain) ||
      !isSeparable(scaled))
    return std::nullopt;
  const auto padded = equalityByPairs(plain, scaled, true);
  return padded ? padded : equalityByPairs(plain, scaled, false);
}

std::optional<Condition> equality(const Expr& subject, std::optional<int64_t> value) {
  if (!value) return std::nullopt;
  if (auto factored = equalityByFactors(subject, *value)) return factored;
  if (auto operands = equalityOfBroadcast(subject - *value)) return operands;
  return value == 0 ? equalityOfProducts(subject) : std::nullopt;
}

// The condition under which a choice takes its first operand, and what it takes otherwise.
std::pair<Condition, Expr> firstCaseOf(const Atom& choice) {
  if (choice.kind == Atom::Kind::Select) return {choice.condition, choice.operands[1]};
  const Expr& first = choice.operands[0];
  const Expr others = rebuilt(choice, {choice.operands.begin() + 1, choice.operands.end()}, {});
  return {choice.kind == Atom::Kind::Min ? isAtMost(first, others) : isAtLeast(first, others), others};
}

std::optional<Condition> byCases(const Expr& subject, const IntervalSet& members) {
  const Measure measure = measureOf(subject);
  for (const AtomPtr& atom : atomsOf(subject)) {
    if (!atom->isChoice() || atom->kind == Atom::Kind::Broadcast) continue;
    const bool isFlag = atom->kind == Atom::Kind::Select && atomOf(subject) && atom->operands[0].constant() &&
                        atom->operands[1].constant();
    if (!isFlag && (measure.choices > mostChoicesToSplit || atom->operands.size() > mostChoicesToSplit)) break;
    const auto taking = [&](const Expr& value) {
      const auto replacement = [&](const AtomPtr& other) {
        return compare(*other, *atom) ? std::nullopt : std::optional(value);
      };
      return isMember(mapAtoms(subject, replacement), members);
    };
    const auto [guard, others] = firstCaseOf(*atom);
    const Condition first = taking(atom->operands[0]);
    const Condition second = taking(others);
    const Condition cases = !first.term()    ? guard || second
                            : !second.term() ? !guard || first
                                             : (guard && first) || (!guard && second);
    const bool simpler = isFlag || subject.symbols().size() == 1 || measureOf(cases).size <= measure.size + 6;
    if (isKnown(cases) && simpler) return cases;
    break;
  }
  return std::nullopt;
}

// `members` and `others` divide the subject's range between them.
std::optional<Condition> simpler(const Expr& subject, const IntervalSet& members, const IntervalSet& others) {
  if (Bounds().provesMember(subject, members)) return Condition();
  if (Bounds().provesMember(subject, others)) return conditionOf(Truth::No);
  if (const Atom* atom = atomOf(subject); atom && atom->divisor()) {
    return isMember(atom->operands[0], members.dividends(*atom->divisor()));
  }
  if (auto solved = solveForSymbol(subject, members)) return solved;
  if (auto equal = equality(subject, members.onlyMember())) return equal;
  if (auto equal = equality(subject, others.onlyMember())) return !*equal;
  return measureOf(subject).choices > 0 ? byCases(subject, members) : std::nullopt;
}

Condition differenceIn(const Expr& a, const Expr& b, Interval interval) {
  if (a.constant() && b.constant()) {
    const int sign = (a.constant() > b.constant()) - (a.constant() < b.constant());
    return conditionOf(interval.contains(sign) ? Truth::Yes : Truth::No);
  }
  return isMember(a - b, interval);
}

}  // namespace

Condition isMember(const Expr& expr, const IntervalSet& members) {
  if (!expr.isKnown()) return conditionOf(Truth::Unknown);
  if (expr.constant()) return conditionOf(members.contains(*expr.constant()) ? Truth::Yes : Truth::No);
  const auto [subject, scale, offset] = scaledOf(expr);
  if (!subject.isKnown()) return conditionOf(Truth::Unknown);
  const Interval range = rangeOf(subject);
  const IntervalSet allowed = members.solve(scale, offset) & range;
  const IntervalSet others = ~allowed & range;
  if (allowed.isEmpty()) return conditionOf(Truth::No);
  if (others.isEmpty()) return {};
  if (const Atom* atom = atomOf(subject); !atom || atom->kind != Atom::Kind::Symbol) {
    if (const auto result = simpler(subject, allowed, others)) return *result;
  }
  return conditionFrom({ConditionKind::Member, {}, subject, allowed});
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

Condition isEqual(const Expr& a, const Expr& b) {
  return a.isKnown() && a == b ? Condition() : differenceIn(a, b, {0, 0});
}

Condition isAtMost(const Expr& a, const Expr& b) { return differenceIn(a, b, {Interval::lowest, 0}); }

Condition isAtLeast(const Expr& a, const Expr& b) { return isAtMost(b, a); }

Condition isLess(const Expr& a, const Expr& b) { return differenceIn(a, b, {Interval::lowest, -1}); }

Condition isMultiple(const Expr& a, const Expr& divisor) { return isEqual(mod(a, divisor), 0); }

Truth equal(const Expr& a, const Expr& b) { return truthOf(isEqual(a, b)); }

}  // namespace onnxscope
