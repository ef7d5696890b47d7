#include "core/symbolic/bounds.h"

#include <algorithm>

namespace onnxscope::symbolic {
namespace {

constexpr int proofSteps = 24;
constexpr size_t mostRelations = 16;
constexpr size_t mostIntervals = 16;

Interval exactly(int64_t value) { return {value, value}; }

Interval rangeOfQuotient(Interval dividend, Interval divisor) {
  if (divisor.low == divisor.high && divisor.low > 0) return dividedBy(dividend, divisor.low);
  if (divisor.low < 0) return {};
  return {std::min<int64_t>(dividend.low, 0), std::max<int64_t>(dividend.high, 0)};
}

}  // namespace

void Bounds::assume(const Expr& subject, const IntervalSet& members) {
  const IntervalSet narrowed = possible(subject) & members;
  if (narrowed.isEmpty() || narrowed.intervals().size() > mostIntervals) return;
  sets_[subject] = narrowed;
  constrained_ |= measureOf(subject).symbols;
  atomRanges_ = decltype(atomRanges_)();
  if (monomialsOf(subject).size() < 2 || narrowed.onlyMember() || relations_.size() >= mostRelations) return;
  const Interval natural = rangeOf(subject);
  if (narrowed.hull() != natural) related_ |= measureOf(subject).symbols;
  if (narrowed.hull().low > natural.low) relations_.push_back(subject - narrowed.hull().low);
  if (narrowed.hull().high < natural.high) relations_.push_back(narrowed.hull().high - subject);
}

const IntervalSet* Bounds::assumed(const Expr& subject) const {
  for (const Bounds* layer = this; layer; layer = layer->outer_) {
    if (const auto found = layer->sets_.find(subject); found != layer->sets_.end()) return &found->second;
  }
  return nullptr;
}

IntervalSet Bounds::possible(const Expr& subject) const {
  const IntervalSet* members = assumed(subject);
  return members ? *members & range(subject) : range(subject);
}

Interval Bounds::rangeFromOperands(const Atom& atom) const {
  if (atom.kind == Atom::Kind::Symbol) return {0, Interval::highest};
  if (atom.kind == Atom::Kind::FloorDiv) return rangeOfQuotient(range(atom.operands[0]), range(atom.operands[1]));
  if (atom.kind == Atom::Kind::Mod) {
    const Interval divisor = range(atom.operands[1]);
    return divisor.low < 0 ? Interval{} : Interval{0, (divisor + exactly(-1)).high};
  }
  Interval result = range(atom.operands[0]);
  for (const Expr& operand : std::span(atom.operands).subspan(1)) {
    const Interval next = range(operand);
    result.low = atom.kind == Atom::Kind::Max ? std::max(result.low, next.low) : std::min(result.low, next.low);
    result.high = atom.kind == Atom::Kind::Min ? std::min(result.high, next.high) : std::max(result.high, next.high);
  }
  return result;
}

Interval Bounds::range(const AtomPtr& atom) const {
  if (!(atom->measure.symbols & constrained_)) return atom->range;
  if (const auto found = atomRanges_.find(atom); found != atomRanges_.end()) return found->second;
  Interval result = intersection(atom->range, rangeFromOperands(*atom));
  if (const IntervalSet* members = assumed(exprOf(atom))) result = intersection(result, members->hull());
  return atomRanges_[atom] = result;
}

Interval Bounds::rangeOfTerms(const Expr& expr) const {
  Interval sum = exactly(constantOf(expr));
  for (const Monomial& monomial : monomialsOf(expr)) {
    Interval product = exactly(monomial.coefficient);
    for (const AtomPtr& atom : monomial.factors) product = product * range(atom);
    sum = sum + product;
  }
  return sum;
}

Interval Bounds::range(const Expr& expr) const {
  if (!expr.term()) return expr.isKnown() ? exactly(*expr.constant()) : Interval{};
  Interval result = rangeOfTerms(expr);
  if (result == Interval{}) result = rangeOfTerms(withRemainders(expr));
  if ((measureOf(expr).symbols & ~constrained_) || atomOf(expr)) return result;
  const Scaled scaled = scaledOf(expr);
  const IntervalSet* members = assumed(scaled.subject);
  return members ? intersection(result, members->hull() * exactly(scaled.scale) + exactly(scaled.offset)) : result;
}

bool Bounds::provesNonNegative(const Expr& expr) const {
  int effort = proofSteps;
  return prove(expr, effort);
}

bool Bounds::provesMember(const Expr& subject, const IntervalSet& members) const {
  const IntervalSet values = possible(subject);
  if (members.contains(values)) return true;
  const Interval hull = values.hull();
  return std::any_of(members.intervals().begin(), members.intervals().end(), [&](Interval part) {
    return part.low <= hull.high && part.high >= hull.low &&
           (part.low <= hull.low || provesNonNegative(subject - part.low)) &&
           (part.high >= hull.high || provesNonNegative(part.high - subject));
  });
}

// Whether a negative term has no bound, and no symbol in common with what could make up for it.
bool Bounds::fallsFreely(const Expr& expr) const {
  const auto symbolsOf = [](const Monomial& monomial) {
    uint64_t symbols = 0;
    for (const AtomPtr& atom : monomial.factors) symbols |= atom->measure.symbols;
    return symbols;
  };
  uint64_t opposing = related_;
  for (const Monomial& monomial : monomialsOf(expr)) opposing |= monomial.coefficient > 0 ? symbolsOf(monomial) : 0;
  return std::any_of(monomialsOf(expr).begin(), monomialsOf(expr).end(), [&](const Monomial& monomial) {
    return monomial.coefficient < 0 && !(symbolsOf(monomial) & opposing) &&
           range(monomial.factors[0]).high == Interval::highest;
  });
}

// For powers: with n >= 1, write n + 1 for n, and 2 * n * n - n - 1 has no negative term left.
bool Bounds::proveByShifting(const Expr& expr) const {
  const std::vector<AtomPtr>& factors = monomialsOf(expr)[0].factors;
  if (factors.size() < 2 || factors[0]->kind != Atom::Kind::Symbol || compare(*factors[0], *factors[1]) != 0)
    return false;
  const int64_t least = range(factors[0]).low;
  return least > 0 && rangeOf(substitute(expr, Substitution{{factors[0]->name, exprOf(factors[0]) + least}})).low >= 0;
}

bool Bounds::prove(const Expr& expr, int& effort) const {
  const Interval values = range(expr);
  if (values.low >= 0) return true;
  if (!expr.term() || values.high < 0 || fallsFreely(expr) || --effort < 0) return false;
  if (proveByShifting(expr)) return true;
  for (const Bounds* layer = this; layer; layer = layer->outer_) {
    for (const Expr& relation : layer->relations_) {
      if ((measureOf(relation).symbols & measureOf(expr).symbols) && range(expr - relation).low >= 0) return true;
    }
  }
  const std::vector<AtomPtr> atoms = atomsOf(expr);
  return std::any_of(atoms.begin(), atoms.end(),
                     [&](const AtomPtr& atom) { return effort >= 0 && proveByEliminating(atom, expr, effort); });
}

// The expression is least where the atom is at one of its ends, so a bound on that side may stand in for it.
bool Bounds::proveByEliminating(const AtomPtr& atom, const Expr& expr, int& effort) const {
  const Linear linear = linearIn(expr, *atom);
  const auto provesAt = [&](const Expr& value) { return prove(linear.slope * value + linear.rest, effort); };
  const auto& operands = atom->operands;
  const bool rises = prove(linear.slope, effort);
  const bool falls = !rises && prove(-linear.slope, effort);

  if ((atom->kind == Atom::Kind::Min && falls) || (atom->kind == Atom::Kind::Max && rises)) {
    return std::any_of(operands.begin(), operands.end(), provesAt);
  }
  if (atom->isChoice()) return std::all_of(operands.begin(), operands.end(), provesAt);
  if (!rises && !falls) return false;
  if (const auto divisor = atom->divisor()) {
    // An integer is not negative if its multiple is above -divisor.
    const Expr multiple = rises ? operands[0] - (*divisor - 1) : operands[0];
    if (prove(linear.slope * multiple + linear.rest * *divisor + (*divisor - 1), effort)) return true;
  } else if (atom->kind != Atom::Kind::Symbol && falls && range(operands[1]).low >= 0) {
    if (atom->kind == Atom::Kind::Mod && provesAt(operands[1] - 1)) return true;
    if (range(operands[0]).low >= 0 && provesAt(operands[0])) return true;
  }
  const Interval ends = range(atom);
  return rises ? ends.low != Interval::lowest && provesAt(ends.low)
               : ends.high != Interval::highest && provesAt(ends.high);
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

Interval rangeOf(const Expr& expr) { return symbolic::Bounds().range(expr); }

}  // namespace onnxscope
