#include <algorithm>

#include "core/base/limits.h"
#include "core/symbolic/term.h"

namespace onnxscope::symbolic {
namespace {

ConditionKind oppositeOf(ConditionKind kind) {
  return kind == ConditionKind::And ? ConditionKind::Or : ConditionKind::And;
}

bool shareSubject(const Condition& a, const Condition& b) {
  return is(a, ConditionKind::Member) && is(b, ConditionKind::Member) && a.term()->subject == b.term()->subject;
}

std::optional<Condition> merged(ConditionKind kind, const Condition& a, const Condition& b) {
  if (a == b) return a;
  if (!shareSubject(a, b)) return mergeRemainders(kind, a, b);
  const IntervalSet& x = a.term()->members;
  const IntervalSet& y = b.term()->members;
  return isMember(a.term()->subject, kind == ConditionKind::And ? x & y : x | y);
}

// In "a and (b or c)", b matters only where a holds; in "a or (b and c)", only where it does not.
Condition besideSiblings(const Condition& inner, const std::vector<Condition>& siblings, bool siblingsHold) {
  for (const Condition& sibling : siblings) {
    if (sibling == inner) return conditionOf(siblingsHold ? Truth::Yes : Truth::No);
    if (!shareSubject(sibling, inner)) continue;
    const IntervalSet& members = sibling.term()->members;
    const IntervalSet values = siblingsHold ? members : ~members & rangeOf(inner.term()->subject);
    if (inner.term()->members.contains(values)) return {};
    if ((inner.term()->members & values).isEmpty()) return conditionOf(Truth::No);
  }
  return inner;
}

// Whether any part changed.
bool absorb(ConditionKind kind, std::vector<Condition>& parts) {
  for (Condition& part : parts) {
    if (!is(part, oppositeOf(kind))) continue;
    std::vector<Condition> inner = part.term()->parts;
    for (Condition& item : inner) item = besideSiblings(item, parts, kind == ConditionKind::And);
    if (inner == part.term()->parts) continue;
    part = combine(oppositeOf(kind), std::move(inner));
    return true;
  }
  return false;
}

}  // namespace

Condition conditionFrom(Condition::Term term) {
  term.measure = {static_cast<size_t>(term.kind) + 1, 1};
  for (const Condition& part : term.parts) term.measure.add(measureOf(part));
  if (term.subject.isKnown()) term.measure.add(measureOf(term.subject));
  for (const Interval part : term.members.intervals()) {
    term.measure.add({static_cast<size_t>(part.low) * 31 + static_cast<size_t>(part.high), 1});
  }
  if (term.measure.size > limits::expressionSize) return conditionOf(Truth::Unknown);
  return Condition(std::make_shared<const Condition::Term>(std::move(term)));
}

Condition combine(ConditionKind kind, std::vector<Condition> parts) {
  const Truth decisive = kind == ConditionKind::And ? Truth::No : Truth::Yes;
  std::vector<Condition> kept;
  bool unknown = false;
  while (!parts.empty()) {
    Condition part = std::move(parts.back());
    parts.pop_back();
    if (truthOf(part) == decisive) return part;
    if (truthOf(part) != Truth::Unknown) continue;
    if (!isKnown(part) || kept.size() > limits::expressionSize) {
      unknown = true;
    } else if (is(part, ConditionKind::UnlessEmpty)) {
      parts.push_back(combine(ConditionKind::Or, part.term()->parts));
    } else if (is(part, kind)) {
      parts.insert(parts.end(), part.term()->parts.begin(), part.term()->parts.end());
    } else {
      const auto partner = std::find_if(kept.begin(), kept.end(), [&](const Condition& other) {
        const auto both = merged(kind, other, part);
        if (both) parts.push_back(*both);
        return both.has_value();
      });
      if (partner == kept.end()) {
        kept.push_back(std::move(part));
      } else {
        kept.erase(partner);
      }
    }
  }
  if (unknown) return conditionOf(Truth::Unknown);
  if (kept.empty()) return conditionOf(kind == ConditionKind::And ? Truth::Yes : Truth::No);
  if (kept.size() == 1) return kept[0];
  if (absorb(kind, kept)) return combine(kind, std::move(kept));
  std::sort(kept.begin(), kept.end(), [](const Condition& a, const Condition& b) { return compare(a, b) < 0; });
  return conditionFrom({kind, std::move(kept)});
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

Condition conditionOf(Truth truth) {
  static const Condition no = conditionFrom({ConditionKind::False});
  static const Condition unknown = conditionFrom({ConditionKind::Unknown});
  return truth == Truth::Yes ? Condition() : truth == Truth::No ? no : unknown;
}

Truth truthOf(const Condition& condition) {
  return !condition.term() ? Truth::Yes : is(condition, ConditionKind::False) ? Truth::No : Truth::Unknown;
}

bool isKnown(const Condition& condition) { return !is(condition, ConditionKind::Unknown); }

Condition operator&&(const Condition& a, const Condition& b) {
  return !a.term() ? b : !b.term() ? a : combine(ConditionKind::And, {a, b});
}

Condition operator||(const Condition& a, const Condition& b) {
  return truthOf(a) == Truth::No ? b : truthOf(b) == Truth::No ? a : combine(ConditionKind::Or, {a, b});
}

Condition operator!(const Condition& a) {
  const Condition::Term* term = a.term();
  if (!term) return conditionOf(Truth::No);
  if (term->kind == ConditionKind::Unknown) return a;
  if (term->kind == ConditionKind::Member) return isMember(term->subject, ~term->members);
  std::vector<Condition> negated;
  for (const Condition& part : term->parts) negated.push_back(!part);
  return combine(oppositeOf(term->kind), std::move(negated));
}

Condition unlessEmpty(const Condition& rule, const Condition& empty) {
  if (!rule.term() || !empty.term()) return {};
  if (truthOf(empty) == Truth::No || !isKnown(rule)) return rule;
  if (!isKnown(empty)) return empty;
  return conditionFrom({ConditionKind::UnlessEmpty, {rule, empty}});
}

Condition whenNotEmpty(const Condition& condition) {
  return is(condition, ConditionKind::UnlessEmpty) ? condition.term()->parts[0] : condition;
}

Condition whenEmpty(const Condition& condition) {
  return is(condition, ConditionKind::UnlessEmpty) ? condition.term()->parts[1] : conditionOf(Truth::No);
}

Condition implies(const Condition& premise, const Condition& conclusion) {
  if (!premise.term()) return conclusion;
  if (!is(conclusion, ConditionKind::UnlessEmpty)) return !premise || conclusion;
  return unlessEmpty(!premise || conclusion.term()->parts[0], conclusion.term()->parts[1]);
}

std::vector<Condition> clausesOf(const Condition& condition) {
  if (!condition.term()) return {};
  if (is(condition, ConditionKind::And)) return condition.term()->parts;
  if (!is(condition, ConditionKind::UnlessEmpty)) return {condition};
  std::vector<Condition> clauses = clausesOf(condition.term()->parts[0]);
  for (Condition& clause : clauses) clause = unlessEmpty(clause, condition.term()->parts[1]);
  return clauses;
}

}  // namespace onnxscope
