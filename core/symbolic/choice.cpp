#include <algorithm>

#include "core/symbolic/bounds.h"

namespace onnxscope::symbolic {
namespace {

// Each operand of a choice is compared with every other.
constexpr size_t mostOperands = 32;

void sortWithoutRepeats(std::vector<Expr>& operands) {
  std::sort(operands.begin(), operands.end(), [](const Expr& a, const Expr& b) { return compare(a, b) < 0; });
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
}

// min(a, min(b, c) + 1) has the operands a, b + 1 and c + 1.
void appendFlattened(Atom::Kind kind, const Expr& operand, std::vector<Expr>& flat) {
  const Scaled scaled = monomialsOf(operand).size() == 1 ? scaledOf(operand) : Scaled{};
  const Atom* inner = atomOf(scaled.subject);
  const Atom::Kind opposite = kind == Atom::Kind::Min ? Atom::Kind::Max : Atom::Kind::Min;
  if (!inner || inner->kind != (scaled.scale > 0 ? kind : opposite)) return flat.push_back(operand);
  for (const Expr& part : inner->operands) flat.push_back(part * scaled.scale + scaled.offset);
}

std::vector<Expr> broadcastOperands(const Expr& expr) {
  const Atom* atom = atomOf(expr);
  return atom && atom->kind == Atom::Kind::Broadcast ? atom->operands : std::vector{expr};
}

// Whether `a` and `b` agree wherever the condition, which pins one symbol, holds.
bool agreeWhere(const Condition& condition, const Expr& a, const Expr& b) {
  if (!is(condition, ConditionKind::Member)) return false;
  const auto symbol = condition.term()->subject.asSymbol();
  const auto size = condition.term()->members.onlyMember();
  return symbol && size && substitute(a - b, Sizes{{*symbol, *size}}) == 0;
}

}  // namespace

Expr extremum(Atom::Kind kind, const std::vector<Expr>& operands, const Bounds& bounds) {
  std::vector<Expr> kept;
  for (const Expr& operand : operands) appendFlattened(kind, operand, kept);
  if (!std::all_of(kept.begin(), kept.end(), std::mem_fn(&Expr::isKnown))) return {};
  sortWithoutRepeats(kept);
  if (kept.size() > mostOperands) return {};

  // From the back, so that of two that are equal a number goes and a symbol stays.
  for (size_t i = kept.size(); i-- > 0;) {
    const auto makesRedundant = [&](const Expr& other) {
      if (&other == &kept[i]) return false;
      if (kept[i] == (kind == Atom::Kind::Min ? Interval::highest : Interval::lowest)) return true;
      return bounds.provesNonNegative(kind == Atom::Kind::Min ? kept[i] - other : other - kept[i]);
    };
    if (std::any_of(kept.begin(), kept.end(), makesRedundant)) kept.erase(kept.begin() + static_cast<ptrdiff_t>(i));
  }
  if (kept.size() == 1) return kept[0];

  // max(n - 1, 0) is stored as max(n, 1) - 1, whichever way it arose.
  const int64_t offset = constantOf(kept[0]);
  for (Expr& operand : kept) operand = operand - offset;
  return exprOf(Atom{kind, std::move(kept)}) + offset;
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

Expr minimum(const Expr& a, const Expr& b) {
  if (a.constant() && b.constant()) return std::min(*a.constant(), *b.constant());
  return extremum(Atom::Kind::Min, {a, b}, {});
}

Expr maximum(const Expr& a, const Expr& b) {
  if (a.constant() && b.constant()) return std::max(*a.constant(), *b.constant());
  return extremum(Atom::Kind::Max, {a, b}, {});
}

Expr broadcast(const Expr& a, const Expr& b) {
  if (a == 1 || a == b) return b;
  if (b == 1 || a.constant()) return a;
  if (b.constant()) return b;
  for (const Expr& operand : {a, b}) {
    if (equal(operand, 1) == Truth::No) return operand;
  }
  std::vector<Expr> operands = broadcastOperands(a);
  for (const Expr& operand : broadcastOperands(b)) operands.push_back(operand);
  sortWithoutRepeats(operands);
  return operands.size() > mostOperands ? Expr() : exprOf(Atom{Atom::Kind::Broadcast, std::move(operands)});
}

Condition canBroadcast(const Expr& a, const Expr& b) {
  if (a == 1 || b == 1 || (a.isKnown() && a == b)) return {};
  // The operands of one broadcast are known to fit each other.
  const std::vector<Expr> left = broadcastOperands(a);
  const std::vector<Expr> right = broadcastOperands(b);
  const auto isShared = [&](const Expr& x) {
    return x.isKnown() && std::count(left.begin(), left.end(), x) && std::count(right.begin(), right.end(), x);
  };
  std::vector<Condition> pairs;
  for (const Expr& x : left) {
    for (const Expr& y : right) {
      if (!isShared(x) && !isShared(y)) pairs.push_back(isEqual(x, y) || isEqual(x, 1) || isEqual(y, 1));
    }
  }
  const Condition pairwise = combine(ConditionKind::And, std::move(pairs));
  return isKnown(pairwise) ? pairwise : isEqual(a, b) || isEqual(a, 1) || isEqual(b, 1);
}

Expr select(const Condition& condition, const Expr& then, const Expr& otherwise) {
  if (!condition.term() || then == otherwise) return then;
  if (is(condition, ConditionKind::False)) return otherwise;
  if (!isKnown(condition) || !then.isKnown() || !otherwise.isKnown()) return {};
  if (then.term() || otherwise.term()) {
    if (agreeWhere(condition, then, otherwise)) return otherwise;
    if (agreeWhere(!condition, then, otherwise)) return then;
    if (condition == isAtMost(then, otherwise) || condition == isLess(then, otherwise)) return minimum(then, otherwise);
    if (condition == isAtMost(otherwise, then) || condition == isLess(otherwise, then)) return maximum(then, otherwise);
  }
  return exprOf(Atom{Atom::Kind::Select, {then, otherwise}, condition});
}

}  // namespace onnxscope
