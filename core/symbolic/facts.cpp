#include "core/symbolic/facts.h"

#include <algorithm>

namespace onnxscope {
namespace {

using namespace symbolic;

// These keep each question cheap however much is assumed. Past them, less is proved.
constexpr size_t mostAlternatives = 48;
constexpr size_t mostRemaindersPerSymbol = 8;
constexpr int alwaysAfforded = 8;
constexpr int largestInContext = 64;
constexpr int largestBroadcastOperand = 16;
constexpr int longestEqualityChain = 8;

bool mentions(const Expr& expr, const Atom& sought) {
  for (const AtomPtr& atom : atomsOf(expr)) {
    if (compare(*atom, sought) == 0 || atom->kind == Atom::Kind::Select) return true;
    for (const Expr& operand : atom->operands) {
      if (mentions(operand, sought)) return true;
    }
  }
  return false;
}

}  // namespace

bool Facts::affords(const Measure& question) const {
  if (!effort_ || question.size <= alwaysAfforded) return true;
  if (*effort_ <= 0) return false;
  *effort_ -= int64_t{question.size} * (1 + question.choices);
  return true;
}

void Facts::assume(const Condition& condition) {
  if (!condition.term()) return;
  if (is(condition, ConditionKind::And)) {
    for (const Condition& part : condition.term()->parts) assume(part);
  } else if (is(condition, ConditionKind::Member)) {
    assumeMember(condition);
  } else if (!condition.term()->parts.empty() && alternatives_.size() < mostAlternatives) {
    alternatives_.push_back(condition);
  }
  // Not clear(), whose cost is that of the largest table so far.
  simplified_ = decltype(simplified_)();
  decided_ = decltype(decided_)();
}

void Facts::assumeMember(const Condition& member) {
  const Expr& subject = member.term()->subject;
  bounds_.assume(subject, member.term()->members);
  narrowed_ |= measureOf(subject).symbols;
  if (const Atom* symbol = remainderSymbol(member)) {
    if (remainders_.count(symbol->name) < mostRemaindersPerSymbol) remainders_.emplace(symbol->name, member);
  }
  const auto value = bounds_.possible(subject).onlyMember();
  if (value && affords(measureOf(subject))) assumeEqual(subject, *value);
}

void Facts::assumeEqual(const Expr& subject, int64_t value) {
  const Expr zero = resolve(subject) - value;
  for (const AtomPtr& atom : atomsOf(zero)) {
    const auto [slope, rest] = linearIn(zero, *atom);
    const Expr equivalent = slope.constant() ? exactQuotient(-rest, slope) : Expr();
    if (!equivalent.isKnown() || mentions(equivalent, *atom)) continue;
    equalities_.emplace(exprOf(atom), equivalent);
    return;
  }
}

void Facts::propagate() {
  std::vector<Condition> pending;
  for (const Facts* layer = this; layer; layer = layer->outer_) {
    for (const Condition& alternatives : layer->alternatives_) {
      if (layer == this || (measureOf(alternatives).symbols & narrowed_)) pending.push_back(alternatives);
    }
  }
  for (const Condition& alternatives : pending) {
    if (effort_ && (*effort_)-- <= 0) return;
    std::vector<Condition> open = alternatives.term()->parts;
    std::erase_if(open, [&](const Condition& part) { return isRuledOut(part); });
    if (open.size() == 1 && decide(open[0]) == Truth::Unknown) assume(open[0]);
  }
}

bool Facts::isRuledOut(const Condition& condition) const {
  const Condition::Term& term = *condition.term();
  if (term.kind == ConditionKind::Member) return (bounds_.possible(term.subject) & term.members).isEmpty();
  const auto isOut = [&](const Condition& part) { return isRuledOut(part); };
  return term.kind == ConditionKind::And ? std::any_of(term.parts.begin(), term.parts.end(), isOut)
                                         : std::all_of(term.parts.begin(), term.parts.end(), isOut);
}

Expr Facts::resolve(const Expr& expr, int depth) const {
  if (depth > longestEqualityChain) return expr;
  return mapAtoms(expr, [&](const AtomPtr& atom) -> std::optional<Expr> {
    const auto replaced = [&](const Expr& key) -> std::optional<Expr> {
      for (const Facts* layer = this; layer; layer = layer->outer_) {
        const auto found = layer->equalities_.find(key);
        if (found != layer->equalities_.end()) return resolve(found->second, depth + 1);
      }
      return std::nullopt;
    };
    if (auto direct = replaced(exprOf(atom))) return direct;
    const auto changed = mapOperands(*atom, [&](const Expr& operand) { return resolve(operand, depth); });
    return changed ? replaced(*changed).value_or(*changed) : changed;
  });
}

std::optional<int64_t> Facts::onlyValue(const Expr& expr) const {
  for (const Expr& form : {expr, resolve(expr)}) {
    if (const Interval values = bounds_.range(form); values.low == values.high) return values.low;
  }
  return std::nullopt;
}

Truth Facts::decide(const Condition& condition) const {
  if (truthOf(condition) != Truth::Unknown || !isKnown(condition)) return truthOf(condition);
  if (const auto found = decided_.find(condition); found != decided_.end()) return found->second;
  const Truth truth = decideParts(condition, true);
  decided_.emplace(condition, truth);
  return truth;
}

Truth Facts::decideParts(const Condition& condition, bool resolving) const {
  if (is(condition, ConditionKind::Member)) return decideMember(condition, resolving);
  if (!condition.term() || condition.term()->parts.empty()) return truthOf(condition);
  const bool needsAll = is(condition, ConditionKind::And);
  Truth result = needsAll ? Truth::Yes : Truth::No;
  for (const Condition& part : condition.term()->parts) {
    const Truth truth = resolving ? decide(part) : decideParts(part, false);
    if (truth == (needsAll ? Truth::No : Truth::Yes)) return truth;
    if (truth == Truth::Unknown) result = truth;
  }
  return result == Truth::Unknown && !needsAll && followsFromAlternatives(condition) ? Truth::Yes : result;
}

Truth Facts::decideMember(const Condition& member, bool resolving) const {
  const Expr& subject = member.term()->subject;
  const IntervalSet& members = member.term()->members;
  if (!affords(measureOf(subject))) {
    return members.contains(bounds_.possible(subject)) ? Truth::Yes : isRuledOut(member) ? Truth::No : Truth::Unknown;
  }
  if (bounds_.provesMember(subject, members)) return Truth::Yes;
  if (bounds_.provesMember(subject, ~members)) return Truth::No;
  if (const Truth truth = decideByRemainders(member); truth != Truth::Unknown || !resolving) return truth;
  const Expr simple = simplify(subject);
  for (const Expr& equivalent : {simple, resolve(simple)}) {
    const Truth truth = equivalent == subject ? Truth::Unknown : decideParts(isMember(equivalent, members), false);
    if (truth != Truth::Unknown) return truth;
  }
  return Truth::Unknown;
}

Condition Facts::remaindersKnownFor(const Condition& member) const {
  const Atom* symbol = remainderSymbol(member);
  Condition known;
  for (const Facts* layer = this; layer && symbol; layer = layer->outer_) {
    const auto [first, last] = layer->remainders_.equal_range(symbol->name);
    for (auto entry = first; entry != last; ++entry) known = known && entry->second;
  }
  return isKnown(known) ? known : Condition();
}

Truth Facts::decideByRemainders(const Condition& member) const {
  const Condition known = remaindersKnownFor(member);
  if (!known.term()) return Truth::Unknown;
  const Condition both = known && member;
  return both == known ? Truth::Yes : truthOf(both);
}

bool Facts::followsFromAlternatives(const Condition& condition) const {
  const std::vector<Condition>& offered = condition.term()->parts;
  const auto isOffered = [&](const Condition& part) {
    return std::any_of(offered.begin(), offered.end(), [&](const Condition& other) {
      if (!is(part, ConditionKind::Member) || !is(other, ConditionKind::Member)) return part == other;
      return part.term()->subject == other.term()->subject && other.term()->members.contains(part.term()->members);
    });
  };
  for (const Facts* layer = this; layer; layer = layer->outer_) {
    for (const Condition& known : layer->alternatives_) {
      if (std::all_of(known.term()->parts.begin(), known.term()->parts.end(), isOffered)) return true;
    }
  }
  return false;
}

Expr Facts::simplify(const Expr& expr) const {
  if (measureOf(expr).choices == 0) return expr;
  if (const auto found = simplified_.find(expr); found != simplified_.end()) return found->second;
  if (!affords(measureOf(expr))) return expr;
  simplified_.emplace(expr, expr);  // Deciding a choice may ask for the same expression again.
  const Expr simple = mapAtoms(expr, [&](const AtomPtr& atom) { return simplifyAtom(*atom); });
  return simplified_[expr] = simple.isKnown() ? simple : expr;
}

Expr Facts::withPlainQuotients(const Expr& expr) const {
  return mapAtoms(expr, [&](const AtomPtr& atom) -> std::optional<Expr> {
    const Expr size = atom->divisor() ? atom->operands[0] - constantOf(atom->operands[0]) : Expr();
    if (!size.asSymbol()) return std::nullopt;
    const Expr plain = floorDiv(size, atom->operands[1]);
    return decideByRemainders(isEqual(exprOf(atom), plain)) == Truth::Yes ? std::optional(plain) : std::nullopt;
  });
}

std::optional<Expr> Facts::simplifyAtom(const Atom& atom) const {
  if (atom.measure.choices == 0) return std::nullopt;
  std::vector<Expr> operands;
  for (const Expr& operand : atom.operands) operands.push_back(simplify(operand));
  if (atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max) return extremum(atom.kind, operands, bounds_);
  if (atom.kind == Atom::Kind::Broadcast) return simplifyBroadcast(operands);
  return rebuilt(atom, std::move(operands), simplify(atom.condition));
}

// Whether `size` is 1 whenever `other` is, so that it adds nothing to their broadcast.
bool Facts::isOneWhenever(const Expr& size, const Expr& other) const {
  if (std::max(measureOf(size).size, measureOf(other).size) > largestBroadcastOperand) return false;
  const Condition follows = isEqual(size, 1) || isEqual(size, other);
  if (decide(follows) == Truth::Yes || decide(isEqual(other, 1)) == Truth::No) return true;
  // min(total, n) is n or 1 only as far as the rest is known.
  return measureOf(size).choices == 1 && (measureOf(size).symbols & measureOf(other).symbols) &&
         decide(simplify(follows)) == Truth::Yes;
}

Expr Facts::simplifyBroadcast(const std::vector<Expr>& operands) const {
  std::vector<Expr> kept = operands;
  for (size_t i = kept.size(); i-- > 0 && kept.size() > 1;) {
    const auto makesRedundant = [&](const Expr& other) { return &other != &kept[i] && isOneWhenever(kept[i], other); };
    if (std::any_of(kept.begin(), kept.end(), makesRedundant)) kept.erase(kept.begin() + static_cast<ptrdiff_t>(i));
  }
  return rebuilt(Atom{Atom::Kind::Broadcast}, std::move(kept), {});
}

Condition Facts::simplify(const Condition& condition) const {
  if (const Truth truth = decide(condition); truth != Truth::Unknown) return conditionOf(truth);
  if (!affords(measureOf(condition))) return condition;
  const Condition::Term& term = *condition.term();
  Condition simple = condition;
  if (term.kind == ConditionKind::Member) {
    simple = simplifyMember(condition);
  } else if (term.kind == ConditionKind::UnlessEmpty) {
    simple = simplifyUnlessEmpty(term.parts[0], term.parts[1]);
  } else if (!term.parts.empty()) {
    simple = simplifyParts(term.kind, term.parts);
  }
  return isKnown(simple) ? simple : condition;
}

// Stretches that the subject cannot reach are dropped.
Condition Facts::simplifyMember(const Condition& member) const {
  const Condition::Term& term = *member.term();
  const Condition narrowed = remaindersKnownFor(member) && member;
  if (is(narrowed, ConditionKind::Member) &&
      narrowed.term()->members.intervals().size() < term.members.intervals().size())
    return narrowed;
  const IntervalSet possible = bounds_.possible(term.subject);
  IntervalSet members;
  for (const Interval part : term.members.intervals()) {
    if (!(possible & part).isEmpty()) members.add(part);
  }
  const Expr subject = simplify(term.subject);
  return subject == term.subject && members == term.members ? member : isMember(subject, members);
}

// A part of an "and" matters only where the others hold, and a part of an "or" only where they do not.
Condition Facts::simplifyParts(ConditionKind kind, std::vector<Condition> parts) const {
  Measure total;
  for (const Condition& part : parts) total.add(measureOf(part));
  for (size_t i = parts.size(); i-- > 0;) {
    if (total.size > largestInContext) {
      parts[i] = simplify(parts[i]);
      continue;
    }
    Facts context(this);
    for (size_t other = 0; other < parts.size(); ++other) {
      if (other == i) continue;
      const Condition given = kind == ConditionKind::And ? parts[other] : !parts[other];
      if (context.decide(given) == Truth::No) return conditionOf(kind == ConditionKind::And ? Truth::No : Truth::Yes);
      context.assume(given);
    }
    parts[i] = context.simplify(parts[i]);
  }
  return combine(kind, std::move(parts));
}

Condition Facts::simplifyUnlessEmpty(const Condition& rule, const Condition& empty) const {
  Facts filled(this);
  filled.assume(!empty);
  filled.propagate();
  const Condition simple = filled.simplify(rule);
  Facts broken(this);
  broken.assume(!simple);
  return unlessEmpty(simple, broken.simplify(empty));
}

Condition withEmptyCasesApart(const Condition& condition) {
  const Condition rule = whenNotEmpty(condition);
  if (!is(rule, ConditionKind::Or)) return condition;
  Facts filled;
  for (std::string& symbol : rule.symbols()) filled.assume(isAtLeast(Expr::symbol(std::move(symbol)), 1));
  std::vector<Condition> usual;
  std::vector<Condition> empty;
  for (const Condition& part : rule.term()->parts) {
    (part.symbols().size() > 1 && filled.decide(part) == Truth::No ? empty : usual).push_back(part);
  }
  if (usual.empty() || empty.empty()) return condition;
  if (rule != condition) empty.push_back(condition.term()->parts[1]);
  return unlessEmpty(combine(ConditionKind::Or, std::move(usual)), combine(ConditionKind::Or, std::move(empty)));
}

}  // namespace onnxscope
