#include <algorithm>

#include "core/base/lists.h"
#include "core/symbolic/term.h"

namespace onnxscope {
namespace {

using namespace symbolic;

std::optional<int64_t> evaluateAtom(const Atom& atom, const Sizes& sizes) {
  if (atom.kind == Atom::Kind::Symbol) {
    const auto found = sizes.find(atom.name);
    return found == sizes.end() ? std::nullopt : std::optional(found->second);
  }
  if (atom.kind == Atom::Kind::Select) {
    const Truth truth = atom.condition.evaluate(sizes);
    return truth == Truth::Unknown ? std::nullopt : atom.operands[truth == Truth::No].evaluate(sizes);
  }
  std::optional<int64_t> result = atom.operands[0].evaluate(sizes);
  for (size_t i = 1; result && i < atom.operands.size(); ++i) {
    const auto next = atom.operands[i].evaluate(sizes);
    if (!next) return std::nullopt;
    switch (atom.kind) {
      case Atom::Kind::FloorDiv: return floorDiv(*result, *next).constant();
      case Atom::Kind::Mod: return mod(*result, *next).constant();
      case Atom::Kind::Min: result = std::min(result, next); break;
      case Atom::Kind::Max: result = std::max(result, next); break;
      default: result = broadcast(*result, *next).constant();
    }
  }
  return result;
}

void collectSymbols(const Condition& condition, std::vector<std::string>& names);

void collectSymbols(const Expr& expr, std::vector<std::string>& names) {
  for (const Monomial& monomial : monomialsOf(expr)) {
    for (const AtomPtr& atom : monomial.factors) {
      if (atom->kind == Atom::Kind::Symbol) names.push_back(atom->name);
      for (const Expr& operand : atom->operands) collectSymbols(operand, names);
      collectSymbols(atom->condition, names);
    }
  }
}

void collectSymbols(const Condition& condition, std::vector<std::string>& names) {
  if (!condition.term()) return;
  collectSymbols(condition.term()->subject, names);
  for (const Condition& part : condition.term()->parts) collectSymbols(part, names);
}

template <class T>
std::vector<std::string> sortedSymbols(const T& holder) {
  std::vector<std::string> names;
  collectSymbols(holder, names);
  sortUnique(names);
  return names;
}

}  // namespace

std::vector<std::string> Expr::symbols() const { return sortedSymbols(*this); }

std::vector<std::string> Condition::symbols() const { return sortedSymbols(*this); }

std::optional<int64_t> Expr::evaluate(const Sizes& sizes) const {
  if (!term_) return constant_;
  int64_t sum = term_->constant;
  for (const Monomial& monomial : term_->monomials) {
    int64_t product = monomial.coefficient;
    for (const AtomPtr& atom : monomial.factors) {
      const auto factor = evaluateAtom(*atom, sizes);
      if (!factor || __builtin_mul_overflow(product, *factor, &product)) return std::nullopt;
    }
    if (__builtin_add_overflow(sum, product, &sum)) return std::nullopt;
  }
  return sum;
}

Truth Condition::evaluate(const Sizes& sizes) const {
  if (!term_) return Truth::Yes;
  if (term_->kind == ConditionKind::Unknown) return Truth::Unknown;
  if (term_->kind == ConditionKind::Member) {
    const auto value = term_->subject.evaluate(sizes);
    return !value ? Truth::Unknown : term_->members.contains(*value) ? Truth::Yes : Truth::No;
  }
  const bool needsAll = term_->kind == ConditionKind::And;
  const Truth decisive = needsAll ? Truth::No : Truth::Yes;
  Truth result = needsAll ? Truth::Yes : Truth::No;
  for (const Condition& part : term_->parts) {
    const Truth truth = part.evaluate(sizes);
    if (truth == decisive) return truth;
    if (truth == Truth::Unknown) result = truth;
  }
  return result;
}

}  // namespace onnxscope
