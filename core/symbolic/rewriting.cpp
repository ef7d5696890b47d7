#include "core/symbolic/bounds.h"

namespace onnxscope::symbolic {
namespace {

using Lookup = std::function<std::optional<Expr>(const std::string&)>;

Expr replaceSymbols(const Expr& expr, const Lookup& lookup) {
  return mapAtoms(expr, [&](const AtomPtr& atom) {
    if (atom->kind == Atom::Kind::Symbol) return lookup(atom->name);
    return mapOperands(*atom, [&](const Expr& operand) { return replaceSymbols(operand, lookup); });
  });
}

template <class Map>
Lookup lookupIn(const Map& map) {
  return [&map](const std::string& name) {
    const auto found = map.find(name);
    return found == map.end() ? std::nullopt : std::optional<Expr>(found->second);
  };
}

}  // namespace

Expr mapAtoms(const Expr& expr, const std::function<std::optional<Expr>(const AtomPtr&)>& replacement) {
  std::vector<Monomial> untouched;
  std::optional<Expr> changed;
  for (const Monomial& monomial : monomialsOf(expr)) {
    Monomial kept{monomial.coefficient, {}};
    std::optional<Expr> product;
    for (const AtomPtr& factor : monomial.factors) {
      if (const auto replaced = replacement(factor)) {
        product = product.value_or(1) * *replaced;
      } else {
        kept.factors.push_back(factor);
      }
    }
    if (product) {
      changed = changed.value_or(0) + *product * sumOf({std::move(kept)});
    } else {
      untouched.push_back(std::move(kept));
    }
  }
  return changed ? *changed + sumOf(std::move(untouched), constantOf(expr)) : expr;
}

Expr rebuilt(const Atom& atom, std::vector<Expr> operands, const Condition& condition) {
  switch (atom.kind) {
    case Atom::Kind::Symbol: return Expr::symbol(atom.name);
    case Atom::Kind::FloorDiv: return floorDiv(operands[0], operands[1]);
    case Atom::Kind::Mod: return mod(operands[0], operands[1]);
    case Atom::Kind::Min:
    case Atom::Kind::Max: return extremum(atom.kind, operands, {});
    case Atom::Kind::Select: return select(condition, operands[0], operands[1]);
    case Atom::Kind::Broadcast: break;
  }
  Expr result = 1;
  for (const Expr& operand : operands) result = broadcast(result, operand);
  return result;
}

std::optional<Expr> mapOperands(const Atom& atom, const std::function<Expr(const Expr&)>& change) {
  std::vector<Expr> operands;
  for (const Expr& operand : atom.operands) operands.push_back(change(operand));
  const Condition condition = mapSubjects(atom.condition, change);
  if (operands == atom.operands && condition == atom.condition) return std::nullopt;
  return rebuilt(atom, std::move(operands), condition);
}

Condition mapSubjects(const Condition& condition, const std::function<Expr(const Expr&)>& change) {
  const Condition::Term* term = condition.term();
  if (!term) return condition;
  if (term->kind == ConditionKind::Member) {
    const Expr subject = change(term->subject);
    return subject == term->subject ? condition : isMember(subject, term->members);
  }
  std::vector<Condition> parts;
  for (const Condition& part : term->parts) parts.push_back(mapSubjects(part, change));
  if (parts == term->parts) return condition;
  return term->kind == ConditionKind::UnlessEmpty ? unlessEmpty(parts[0], parts[1])
                                                  : combine(term->kind, std::move(parts));
}

}  // namespace onnxscope::symbolic

namespace onnxscope {

using namespace symbolic;

Expr substitute(const Expr& expr, const Substitution& replacements) {
  return replaceSymbols(expr, lookupIn(replacements));
}

Expr substitute(const Expr& expr, const Sizes& sizes) { return replaceSymbols(expr, lookupIn(sizes)); }

Condition substitute(const Condition& condition, const Substitution& replacements) {
  return mapSubjects(condition, [&](const Expr& subject) { return substitute(subject, replacements); });
}

Condition substitute(const Condition& condition, const Sizes& sizes) {
  return mapSubjects(condition, [&](const Expr& subject) { return substitute(subject, sizes); });
}

}  // namespace onnxscope
