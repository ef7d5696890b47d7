#include "core/symbolic/abbreviations.h"

#include "core/symbolic/term.h"

namespace onnxscope {
namespace {

using namespace symbolic;

constexpr size_t longestText = 36;

// Long names alone make nothing long: "past_sequence_length + sequence_length" says more than an alias would.
bool isLong(const Expr& expr) { return measureOf(expr).size > 3 && expr.text().size() > longestText; }

Expr withNames(const Expr& expr, const std::unordered_map<Expr, Expr>& names) {
  if (const auto whole = names.find(expr); whole != names.end()) return whole->second;
  return mapAtoms(expr, [&](const AtomPtr& atom) {
    const auto found = names.find(exprOf(atom));
    return found == names.end() ? std::nullopt : std::optional(found->second);
  });
}

}  // namespace

void Abbreviations::add(const Expr& expr, const std::function<bool(const std::string&)>& isTaken) {
  if (!expr.term() || texts_.contains(expr)) return;
  if (isLong(expr) && isLong(withNames(expr, names_))) {
    // Naming the parts keeps the structure in sight: "height_1 * width_1 + 1".
    std::unordered_map<Expr, Expr> trial;
    std::vector<Expr> parts;
    for (const AtomPtr& atom : atomsOf(expr)) {
      if (atom->kind == Atom::Kind::Symbol) continue;
      parts.insert(parts.begin(), exprOf(atom));
      trial.emplace(parts.front(), Expr::symbol("size_" + std::to_string(parts.size())));
    }
    for (const Expr& part : isLong(withNames(expr, trial)) ? std::vector{expr} : parts) name(part, isTaken);
  }
  texts_.emplace(expr, text(expr));
}

void Abbreviations::name(const Expr& expr, const std::function<bool(const std::string&)>& isTaken) {
  if (names_.contains(expr)) return;
  const std::vector<std::string> symbols = expr.symbols();
  const std::string stem = symbols.size() == 1 ? symbols[0] : "size";
  std::string alias;
  do {
    alias = stem + "_" + std::to_string(++counts_[stem]);
  } while (isTaken(alias));
  names_.emplace(expr, Expr::symbol(alias));
  definitions_.emplace_back(alias, expr);
}

std::string Abbreviations::text(const Expr& expr) const {
  if (const auto found = texts_.find(expr); found != texts_.end()) return found->second;
  return (isLong(expr) ? withNames(expr, names_) : expr).text();
}

}  // namespace onnxscope
