#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/symbolic/term.h"

namespace onnxscope {
namespace {

using namespace symbolic;

// A membership with terms moved so that none is negative: left - right lies in `members`.
class Comparison {
 public:
  explicit Comparison(const Condition::Term& member) {
    const auto [subject, scale, offset] = scaledOf(withRemainders(member.subject));
    std::vector<Monomial> left;
    std::vector<Monomial> right;
    for (const Monomial& monomial : monomialsOf(subject)) {
      (monomial.coefficient > 0 ? left : right).push_back({std::abs(monomial.coefficient), monomial.factors});
    }
    left_ = sumOf(std::move(left));
    right_ = sumOf(std::move(right));
    range_ = rangeOf(subject);
    members_ = member.members.solve(scale, offset) & range_;
    if (!members_.onlyMember()) excluded_ = (~members_ & range_).onlyMember();
    if (excluded_ == range_.low && range_.high == Interval::highest) excluded_.reset();
  }

  bool hasAlternatives() const { return !excluded_ && members_.intervals().size() > 1; }

  std::string python() const {
    const std::string left = operand(left_);
    if (excluded_) return fmt::format("{} != {}", left, bound(*excluded_));
    if (members_.isEmpty()) return "False";
    std::vector<std::string> cases;
    for (const auto [low, high] : members_.intervals()) {
      cases.push_back(low == high           ? fmt::format("{} == {}", left, bound(low))
                      : low == range_.low   ? fmt::format("{} <= {}", left, bound(high))
                      : high == range_.high ? fmt::format("{} >= {}", left, bound(low))
                                            : fmt::format("{} <= {} <= {}", bound(low), left, bound(high)));
    }
    return joined(cases, " or ");
  }

  std::string sentence() const {
    if (auto multiple = multipleSentence()) return *multiple;
    if (excluded_) return fmt::format("{} must not be {}", operand(left_), bound(*excluded_));
    std::vector<std::string> cases;
    for (const auto [low, high] : members_.intervals()) {
      cases.push_back(low == high           ? bound(low)
                      : low == range_.low   ? "at most " + bound(high)
                      : high == range_.high ? "at least " + bound(low)
                                            : fmt::format("from {} to {}", bound(low), bound(high)));
    }
    const bool relates = right_ != 0 && members_.onlyMember();
    return fmt::format("{} must {} {}", operand(left_), relates ? "equal" : "be", listed(cases, "or", cases.size()));
  }

 private:
  static std::string operand(const Expr& expr) {
    const Atom* atom = atomOf(expr);
    return atom && atom->kind == Atom::Kind::Select ? "(" + expr.text() + ")" : expr.text();
  }

  std::string bound(int64_t value) const { return operand(right_ + value); }

  std::optional<std::string> multipleSentence() const {
    const Atom* atom = atomOf(left_);
    if (!atom || atom->kind != Atom::Kind::Mod || right_ != 0) return std::nullopt;
    const std::string dividend = operand(atom->operands[0]);
    const std::string divisor = operand(atom->operands[1]);
    const auto remainder = members_.onlyMember();
    if (atom->operands[1] == 2) return fmt::format("{} must be {}", dividend, remainder == 0 ? "even" : "odd");
    if (remainder == 0) return fmt::format("{} must be a multiple of {}", dividend, divisor);
    if (excluded_ == 0) return fmt::format("{} must not be a multiple of {}", dividend, divisor);
    if (members_.intervals().size() != 1) return std::nullopt;
    const auto [low, high] = members_.hull();
    const std::string excess = remainder ? std::to_string(low) : fmt::format("{} to {}", low, high);
    return fmt::format("{} must be {} more than a multiple of {}", dividend, excess, divisor);
  }

  Expr left_;
  Expr right_;
  Interval range_;
  IntervalSet members_;
  std::optional<int64_t> excluded_;  // When it is simpler to name the one value that is no member.
};

void addDivisors(const Condition& condition, std::vector<Expr>& divisors);

// Those that may be 0, each after the ones inside it.
void addDivisors(const Expr& expr, std::vector<Expr>& divisors) {
  for (const AtomPtr& atom : atomsOf(expr)) {
    addDivisors(atom->condition, divisors);
    for (const Expr& operand : atom->operands) addDivisors(operand, divisors);
    if (atom->kind != Atom::Kind::FloorDiv && atom->kind != Atom::Kind::Mod) continue;
    const Expr& divisor = atom->operands[1];
    if (rangeOf(divisor).contains(0) && std::ranges::count(divisors, divisor) == 0) divisors.push_back(divisor);
  }
}

void addDivisors(const Condition& condition, std::vector<Expr>& divisors) {
  if (!condition.term()) return;
  addDivisors(condition.term()->subject, divisors);
  for (const Condition& part : condition.term()->parts) addDivisors(part, divisors);
}

}  // namespace

std::string symbolic::unguardedText(const Condition& condition) {
  const Condition::Term* term = condition.term();
  if (!term) return "True";
  if (term->kind == ConditionKind::False) return "False";
  if (term->kind == ConditionKind::Unknown) return "?";
  if (term->kind == ConditionKind::Member) return Comparison(*term).python();
  const bool needsAll = term->kind == ConditionKind::And;
  std::vector<std::string> texts;
  for (const Condition& part : term->parts) {
    const bool bracketed = is(part, ConditionKind::Member)
                               ? needsAll && Comparison(*part.term()).hasAlternatives()
                               : is(part, needsAll ? ConditionKind::Or : ConditionKind::And);
    if (truthOf(part) != Truth::No) texts.push_back(bracketed ? "(" + unguardedText(part) + ")" : unguardedText(part));
  }
  return joined(texts, needsAll ? " and " : " or ");
}

// It says nothing of sizes at which it would divide by zero.
std::string Condition::text() const {
  std::vector<Expr> divisors;
  addDivisors(*this, divisors);
  std::vector<std::string> cases;
  for (const Expr& divisor : divisors) cases.push_back(unguardedText(isEqual(divisor, 0)));
  std::erase(cases, "False");
  cases.push_back(unguardedText(*this));
  return joined(cases, " or ");
}

std::string Condition::sentence() const {
  if (!term_) return "any sizes work";
  switch (term_->kind) {
    case ConditionKind::False: return "no sizes work";
    case ConditionKind::Unknown: return "it is not known which sizes work";
    case ConditionKind::Member: return Comparison(*term_).sentence();
    case ConditionKind::UnlessEmpty: return term_->parts[truthOf(term_->parts[0]) == Truth::No].sentence();
    default: break;
  }
  std::vector<std::string> sentences;
  for (const Condition& part : term_->parts) {
    sentences.push_back(is(part, ConditionKind::Member) ? part.sentence() : "(" + part.sentence() + ")");
  }
  return joined(sentences, term_->kind == ConditionKind::And ? " and " : ", or ");
}

}  // namespace onnxscope
