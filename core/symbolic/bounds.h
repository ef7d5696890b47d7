#pragma once

#include <unordered_map>

#include "core/symbolic/term.h"

namespace onnxscope::symbolic {

// Bounds expressions, given sets that some subjects are assumed to lie in. The default assumes nothing.
class Bounds {
 public:
  Bounds() = default;
  // Adds to the assumptions of `outer`, which must outlive it.
  explicit Bounds(const Bounds* outer) : outer_(outer), constrained_(outer->constrained_), related_(outer->related_) {}

  void assume(const Expr& subject, const IntervalSet& members);

  Interval range(const Expr& expr) const;
  Interval rangeFromOperands(const Atom& atom) const;
  // The values that a condition's subject can take.
  IntervalSet possible(const Expr& subject) const;
  // False means "not proved".
  bool provesNonNegative(const Expr& expr) const;
  bool provesMember(const Expr& subject, const IntervalSet& members) const;

 private:
  struct ByValue {
    size_t operator()(const AtomPtr& atom) const { return atom->measure.hash; }
    bool operator()(const AtomPtr& a, const AtomPtr& b) const { return compare(*a, *b) == 0; }
  };

  Interval range(const AtomPtr& atom) const;
  bool fallsFreely(const Expr& expr) const;
  bool proveByShifting(const Expr& expr) const;
  const IntervalSet* assumed(const Expr& subject) const;
  Interval rangeOfTerms(const Expr& expr) const;
  bool prove(const Expr& expr, int& effort) const;
  bool proveByEliminating(const AtomPtr& atom, const Expr& expr, int& effort) const;

  const Bounds* outer_ = nullptr;
  std::unordered_map<Expr, IntervalSet> sets_;
  std::vector<Expr> relations_;  // Sums of several terms, each assumed not to be negative.
  // As Measure::symbols: those of all the subjects, and of the relations.
  uint64_t constrained_ = 0;
  uint64_t related_ = 0;
  mutable std::unordered_map<AtomPtr, Interval, ByValue, ByValue> atomRanges_;
};

}  // namespace onnxscope::symbolic
