#include "core/shapes/stored.h"

#include "core/shapes/engine/symbol_table.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

DeclaredDim declaredDimOf(const Expr& size, const Shapes& shapes) {
  if (!size.term()) return {size.constant()};
  const auto identifier = size.asSymbol();
  const Symbol* symbol = identifier ? shapes.findSymbol(*identifier) : nullptr;
  // Where several symbols have one name, the name would join them again.
  if (symbol && !symbol->isPlaceholder && shapes.findSymbol(symbol->name) == symbol) return {{}, symbol->name};
  // An input axis may be labelled "past + 1" and be fed any size.
  const std::string text = size.text();
  return {{}, !symbol && shapes.findSymbol(text) ? "(" + text + ")" : text};
}

}  // namespace

Expr claimOf(const DeclaredDim& stored, const Shapes& shapes) {
  if (stored.size >= 0) return *stored.size;
  if (shapes::isPlaceholderName(stored.name)) return {};
  const auto resolve = [&](std::string_view name) {
    const Symbol* symbol = shapes::isPlaceholderName(name) ? nullptr : shapes.findSymbol(name);
    return symbol && !symbol->axes.empty() ? Expr::symbol(symbol->identifier) : Expr();
  };
  const Expr whole = resolve(stored.name);
  return whole.isKnown() ? whole : parseExpr(stored.name, resolve);
}

DeclaredType toDeclared(const ValueShape& shape, const Shapes& shapes) {
  // ValueShape does not tell all that an optional or a map holds.
  if (shape.element == ElementType::Undefined || (shape.kind != ValueKind::Tensor && shape.kind != ValueKind::Sequence))
    return {};
  DeclaredType tensor{ValueKind::Tensor, shape.element};
  if (shape.shape) {
    tensor.shape.emplace();
    for (const Dim& dim : *shape.shape) tensor.shape->push_back(declaredDimOf(dim, shapes));
  }
  return shape.kind == ValueKind::Tensor ? tensor : DeclaredType{.kind = ValueKind::Sequence, .contained = {tensor}};
}

}  // namespace onnxscope
