#pragma once

#include "core/symbolic/bounds.h"

namespace onnxscope {

// Conditions that are taken to hold, and what follows from them. Not safe to share between threads.
class Facts {
 public:
  Facts() = default;
  // Reasoning draws on `effort`, by the size of each question. Once that is spent, only small questions get more than
  // a look at ranges, so that no model can make it take long.
  explicit Facts(int64_t& effort) : effort_(&effort) {}
  // Adds to `outer`, which must outlive it and stay as it is meanwhile.
  explicit Facts(const Facts* outer) : outer_(outer), effort_(outer->effort_), bounds_(&outer->bounds_) {}

  void assume(const Condition& condition);
  // Draws conclusions from each assumed "a or b" whose other sides have since become false.
  void propagate();

  // The one value that it can have, if that follows.
  std::optional<int64_t> onlyValue(const Expr& expr) const;
  Truth decide(const Condition& condition) const;
  // Drops the sides of min, max, broadcast and if-else that cannot be taken. A symbol is never replaced by what it is
  // assumed to equal: that would hide where a model pins it.
  Expr simplify(const Expr& expr) const;
  Condition simplify(const Condition& condition) const;
  // Writes height // 32 for (height + 31) // 32 where the assumed remainders make them equal.
  Expr withPlainQuotients(const Expr& expr) const;

 private:
  bool affords(const symbolic::Measure& question) const;
  void assumeMember(const Condition& member);
  void assumeEqual(const Expr& subject, int64_t value);
  // With atoms replaced by what they are assumed to equal.
  Expr resolve(const Expr& expr, int depth = 0) const;

  // By ranges alone.
  bool isRuledOut(const Condition& condition) const;
  Truth decideMember(const Condition& member, bool resolving) const;
  Condition remaindersKnownFor(const Condition& member) const;
  Truth decideByRemainders(const Condition& member) const;
  Truth decideParts(const Condition& condition, bool resolving) const;
  bool followsFromAlternatives(const Condition& condition) const;

  std::optional<Expr> simplifyAtom(const symbolic::Atom& atom) const;
  bool isOneWhenever(const Expr& size, const Expr& other) const;
  Expr simplifyBroadcast(const std::vector<Expr>& operands) const;
  Condition simplifyMember(const Condition& member) const;
  Condition simplifyParts(symbolic::ConditionKind kind, std::vector<Condition> parts) const;
  Condition simplifyUnlessEmpty(const Condition& rule, const Condition& empty) const;

  const Facts* outer_ = nullptr;
  int64_t* effort_ = nullptr;
  symbolic::Bounds bounds_;
  std::unordered_map<Expr, Expr> equalities_;                   // From an atom.
  std::unordered_multimap<std::string, Condition> remainders_;  // By symbol.
  std::vector<Condition> alternatives_;
  uint64_t narrowed_ = 0;  // As Measure::symbols: those of the memberships that this layer adds.

  mutable std::unordered_map<Expr, Expr> simplified_;
  mutable std::unordered_map<Condition, Truth> decided_;
};

// Moves alternatives such as "past + sequence == 1", which hold only when one of several sizes is 0, out of the rule
// and into the exception for empty tensors. The meaning stays the same.
Condition withEmptyCasesApart(const Condition& condition);

}  // namespace onnxscope
