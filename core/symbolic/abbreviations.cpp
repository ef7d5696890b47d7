#include "core/symbolic/abbreviations.h"

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/symbolic/term.h"

namespace onnxscope {
namespace {

using namespace symbolic;

constexpr size_t longestText = 36;
constexpr size_t longestStem = 20;

// Long names alone make nothing long: "past_sequence_length + sequence_length" says more than an alias would.
bool isLong(const Expr& expr) { return measureOf(expr).size > 3 && expr.text().size() > longestText; }

Expr withNames(const Expr& expr, const std::unordered_map<Expr, Expr>& names) {
  if (const auto whole = names.find(expr); whole != names.end()) return whole->second;
  return mapAtoms(expr, [&](const AtomPtr& atom) {
    const auto found = names.find(exprOf(atom));
    return found == names.end() ? std::nullopt : std::optional(found->second);
  });
}

// What the symbols measure: "height", "height_width", or the "length" that all their names end in.
std::string stemFor(const std::vector<std::string>& symbols) {
  const std::string all = joined(symbols, "_");
  if (symbols.size() == 1 || all.size() <= longestStem) return all;
  const std::string word = symbols[0].substr(symbols[0].rfind('_') + 1);
  const bool isShared =
      std::all_of(symbols.begin(), symbols.end(), [&](const auto& name) { return name.ends_with(word); });
  return isShared && !word.empty() && std::isalpha(static_cast<unsigned char>(word[0])) ? word : "size";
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
  const std::string stem = stemFor(expr.symbols());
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
