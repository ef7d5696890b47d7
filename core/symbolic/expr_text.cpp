#include <algorithm>

#include "core/base/text.h"
#include "core/symbolic/term.h"

// Writes the stored form as a person would: with remainders, factors, and constants inside where that is shorter.
namespace onnxscope {
namespace {

using namespace symbolic;

// How tightly a piece of text binds.
enum class Binding { Conditional, Sum, Quotient, Product, Word };

struct Piece {
  std::string text;
  Binding binding = Binding::Word;

  std::string within(Binding needed) const { return binding >= needed ? text : "(" + text + ")"; }
};

Piece pieceOf(const Expr& expr);

Piece atomPiece(const Atom& atom, const std::vector<Expr>& operands) {
  const auto call = [&](std::string_view function) {
    std::vector<std::string> arguments;
    for (const Expr& operand : operands) arguments.push_back(operand.text());
    return Piece{std::string(function) + "(" + joined(arguments) + ")"};
  };
  const auto division = [&](const char* sign) {
    return Piece{pieceOf(operands[0]).within(Binding::Product) + sign + pieceOf(operands[1]).within(Binding::Word),
                 Binding::Quotient};
  };
  switch (atom.kind) {
    case Atom::Kind::Symbol: return {atom.name};
    case Atom::Kind::FloorDiv: return division(" // ");
    case Atom::Kind::Mod: return division(" % ");
    case Atom::Kind::Min: return call("min");
    case Atom::Kind::Max: return call("max");
    case Atom::Kind::Broadcast: return call("broadcast");
    case Atom::Kind::Select: break;
  }
  return {pieceOf(operands[0]).within(Binding::Sum) + " if " + unguardedText(atom.condition) + " else " +
              operands[1].text(),
          Binding::Conditional};
}

Piece productPiece(const std::vector<Piece>& factors) {
  if (factors.size() == 1) return factors[0];
  std::vector<std::string> texts;
  for (const Piece& factor : factors) texts.push_back(factor.within(Binding::Product));
  return {joined(texts, " * "), Binding::Product};
}

// Without its sign.
Piece monomialPiece(const Monomial& monomial) {
  std::vector<Piece> factors;
  for (const AtomPtr& atom : monomial.factors) factors.push_back(atomPiece(*atom, atom->operands));
  if (factors.empty() || std::abs(monomial.coefficient) != 1)
    factors.push_back({std::to_string(std::abs(monomial.coefficient))});
  return productPiece(factors);
}

Piece sumPiece(const Expr& expr) {
  std::vector<Monomial> terms(monomialsOf(expr).begin(), monomialsOf(expr).end());
  if (constantOf(expr) != 0) terms.push_back({constantOf(expr), {}});
  const auto leader =
      std::find_if(terms.begin(), terms.end(), [](const Monomial& term) { return term.coefficient > 0; });
  if (leader != terms.end()) std::rotate(terms.begin(), leader, leader + 1);
  const Piece first = monomialPiece(terms[0]);
  if (terms.size() == 1 && terms[0].coefficient > 0) return first;

  std::string text = terms[0].coefficient > 0 ? first.within(Binding::Quotient) : "-" + first.within(Binding::Product);
  for (const Monomial& term : std::span(terms).subspan(1)) {
    text += (term.coefficient > 0 ? " + " : " - ") + monomialPiece(term).within(Binding::Quotient);
  }
  return {text, Binding::Sum};
}

// (n + 240) // 320 - 1 as (n - 80) // 320, and max(n, 1) - 1 as max(n - 1, 0).
std::optional<Piece> withConstantInside(const Expr& expr) {
  const int64_t constant = constantOf(expr);
  const Expr bare = expr - constant;
  const Atom* atom = constant != 0 ? atomOf(bare) : nullptr;
  if (!atom) return std::nullopt;
  std::vector<Expr> operands = atom->operands;
  if (atom->divisor() && constantOf(operands[0]) != 0) {
    operands[0] = operands[0] + operands[1] * constant;
  } else if (atom->kind == Atom::Kind::Min || atom->kind == Atom::Kind::Max) {
    for (Expr& operand : operands) operand = operand + constant;
  } else {
    return std::nullopt;
  }
  if (!std::all_of(operands.begin(), operands.end(), std::mem_fn(&Expr::isKnown))) return std::nullopt;
  return atomPiece(*atom, operands);
}

// a * b - a - b + 1 as (a - 1) * (b - 1).
std::optional<Piece> factored(const Expr& expr) {
  if (monomialsOf(expr).size() < 2 || monomialsOf(expr)[0].factors.size() < 2) return std::nullopt;
  const auto split = [&](const Expr& factor) -> std::optional<Piece> {
    const Expr other = factor.term() ? exactQuotient(expr, factor) : Expr();
    if (!other.term()) return std::nullopt;
    return productPiece({pieceOf(factor), pieceOf(other)});
  };
  if (auto piece = split(commonFactor(expr))) return piece;
  for (const AtomPtr& atom : atomsOf(expr)) {
    const Expr slope = linearIn(expr, *atom).slope;
    if (auto piece = split(exactQuotient(slope, commonFactor(slope)))) return piece;
  }
  return std::nullopt;
}

Piece pieceOf(const Expr& expr) {
  if (!expr.isKnown()) return {"?"};
  if (const auto number = expr.constant()) return {std::to_string(*number), *number < 0 ? Binding::Sum : Binding::Word};
  const Expr shown = withRemainders(expr);
  if (auto piece = withConstantInside(shown)) return *piece;
  if (auto piece = factored(shown)) return *piece;
  return sumPiece(shown);
}

}  // namespace

std::string Expr::text() const { return pieceOf(*this).text; }

}  // namespace onnxscope
