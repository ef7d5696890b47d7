#include "core/symbolic/operation.h"

#include "core/symbolic/algebra.h"
#include "core/symbolic/term.h"

namespace onnxscope {
namespace {

std::optional<Operation> operationOfAtom(const symbolic::Atom& atom) {
  using Kind = symbolic::Atom::Kind;
  const std::vector<Expr>& operands = atom.operands;
  if (atom.kind == Kind::FloorDiv) return Operation{Operation::Kind::FloorDivide, operands[0], operands[1]};
  if (atom.kind == Kind::Mod) return Operation{Operation::Kind::Modulo, operands[0], operands[1]};
  if (atom.kind != Kind::Min && atom.kind != Kind::Max) return std::nullopt;
  Expr others = operands.front();
  for (size_t i = 1; i + 1 < operands.size(); ++i)
    others = atom.kind == Kind::Min ? minimum(others, operands[i]) : maximum(others, operands[i]);
  return Operation{atom.kind == Kind::Min ? Operation::Kind::Minimum : Operation::Kind::Maximum, others,
                   operands.back()};
}

}  // namespace

std::optional<Operation> lastOperation(const Expr& expr) {
  using enum Operation::Kind;
  if (!expr.term()) return std::nullopt;
  const auto monomials = symbolic::monomialsOf(expr);
  const int64_t constant = symbolic::constantOf(expr);
  if (constant != 0 && monomials.size() == 1 && monomials[0].coefficient < 0)
    return Operation{Subtract, constant, constant - expr};
  if (constant != 0) return Operation{Add, expr - constant, constant};
  if (monomials.size() > 1) {
    const Expr factor = symbolic::commonFactor(expr);
    if (factor.term()) return Operation{Multiply, factor, exactQuotient(expr, factor)};
    const Expr last = symbolic::sumOf({monomials.back()});
    return monomials.back().coefficient < 0 ? Operation{Subtract, expr - last, -last}
                                            : Operation{Add, expr - last, last};
  }
  const auto& [coefficient, factors] = monomials.front();
  if (coefficient != 1) return Operation{Multiply, symbolic::sumOf({{1, factors}}), coefficient};
  if (factors.size() == 1) return operationOfAtom(*factors.front());
  return Operation{Multiply, symbolic::sumOf({{1, {factors.begin(), factors.end() - 1}}}),
                   symbolic::exprOf(factors.back())};
}

}  // namespace onnxscope
