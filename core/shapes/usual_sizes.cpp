#include "core/shapes/usual_sizes.h"

#include <algorithm>
#include <unordered_set>

#include "core/shapes/equations.h"
#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

// A cache that is not of a fixed size holds just the earlier tokens, and only one row may add several to them.
std::vector<Condition> cacheConventions(const Model& model, const Shapes& shapes) {
  std::vector<Condition> conventions;
  std::unordered_set<Condition> seen;
  const auto add = [&](const Condition& convention) {
    const auto isOfInput = [&](const std::string& symbol) { return !shapes.findSymbol(symbol)->axes.empty(); };
    if (isKnown(convention) && seen.insert(convention).second && std::ranges::all_of(convention.symbols(), isOfInput))
      conventions.push_back(convention);
  };
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (node.opType != "GroupQueryAttention" || !node.input(0) || !node.input(3) || !node.input(6)) continue;
    const Expr tokens = sizeAt(shapes, {node.input(0), 1});
    const Expr past = sizeAt(shapes, {node.input(3), 2});
    add(isEqual(sizeAt(shapes, {node.input(0), 0}), 1) || isEqual(tokens, 1) || isEqual(past, 0));
    if (past.term()) add(isEqual(sizeAt(shapes, {node.input(6), 0, Place::Part::Element}), past + tokens));
  }
  return conventions;
}

}  // namespace

Expr statedSize(const Symbol& symbol, const Shapes& shapes) {
  if (symbol.axes.empty() || symbol.isPlaceholder) return {};
  return parseExpr(symbol.name, [&](std::string_view name) {
    const Symbol* other = shapes.findSymbol(name);
    const bool isOtherInput = other && other->name != symbol.name && !other->axes.empty() && !other->isPlaceholder;
    return isOtherInput ? Expr::symbol(other->identifier) : Expr();
  });
}

std::optional<Sizes> usualSizes(const Model& model, const Shapes& shapes, const Sizes& fixed,
                                std::span<const Condition> wishes) {
  std::vector<Condition> all = cacheConventions(model, shapes);
  all.insert(all.end(), wishes.begin(), wishes.end());
  return chooseSizes(shapes, fixed, all);
}

}  // namespace onnxscope
