#include "core/passes/repairs/baked/rewrite.h"

#include <algorithm>
#include <numeric>

#include "core/model/traversal.h"
#include "core/passes/repairs/inputs.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::baked {

std::string textOf(const SizesByIndex& axes) {
  std::string text;
  for (const auto& [axis, size] : axes) text += fmt::format("{}: {}, ", axis, size.expr.text());
  return text;
}

bool writesTheSame(const NodeChange& a, const NodeChange& b) {
  const auto sameSize = [](const Size& x, const Size& y) {
    return x.expr.constant() == y.expr.constant() && x.formula == y.formula;
  };
  const auto sameList = [&](const auto& x, const auto& y) {
    return x.first == y.first && std::ranges::equal(x.second, y.second, sameSize);
  };
  return a.node.opType == b.node.opType && a.node.attributes == b.node.attributes &&
         std::ranges::equal(a.lists, b.lists, sameList) &&
         sameSize(a.divisor.value_or(Size{}), b.divisor.value_or(Size{}));
}

bool Pass::follows(const Expr& size) const {
  if (size.constant()) return false;
  return std::ranges::any_of(size.symbols(), [&](const std::string& name) { return tracing.symbols.contains(name); });
}

const std::vector<Dim>* Visit::axesOf(size_t slot) const {
  return slot < inputs.size() && node.input(slot) && inputs[slot].shape ? &*inputs[slot].shape : nullptr;
}

std::optional<Expr> Visit::followingAxis(int64_t axis) const {
  const auto* shape = axesOf(0);
  if (shape && axis < 0) axis += std::ssize(*shape);
  if (!shape || axis < 0 || axis >= std::ssize(*shape) || !pass.follows((*shape)[axis].expr)) return {};
  return (*shape)[axis].expr;
}

std::optional<std::vector<Size>> Visit::sizes(std::string_view attribute, size_t slot) const {
  std::vector<Size> list;
  if (const auto values = attribute.empty() ? std::nullopt : node.intsAttribute(attribute)) {
    for (const int64_t value : *values) list.push_back({value});
  } else if (node.input(slot) && inputs[slot].elements) {
    for (const Dim& element : *inputs[slot].elements) list.push_back({element.expr});
  } else {
    return {};
  }
  const auto rewritten = rewrite.lists.find(static_cast<int>(slot));
  return rewritten == rewrite.lists.end() ? list : rewritten->second;
}

std::optional<std::vector<int64_t>> Visit::numbers(std::string_view attribute, size_t slot) const {
  const auto list = sizes(attribute, slot);
  if (!list) return {};
  std::vector<int64_t> values;
  for (const Size& size : *list) {
    if (!size.expr.constant()) return {};
    values.push_back(*size.expr.constant());
  }
  return values;
}

std::optional<Size> Visit::productOf(const std::vector<Expr>& factors, int64_t times, int64_t over) const {
  const int64_t common = std::max<int64_t>(1, std::gcd(times, over));
  Formula formula{.times = times / common, .over = over / common};
  Expr product = formula.times;
  const std::vector<Dim> own = axesOf(0) ? *axesOf(0) : std::vector<Dim>{};
  for (const Expr& factor : factors) {
    product = product * factor;
    const auto here = std::ranges::find(own, factor, &Dim::expr);
    const auto elsewhere = pass.axes.find(factor);
    if (here != own.end() && !pass.model.constant(node.input(0))) {
      formula.axes.push_back({node.input(0), static_cast<int>(here - own.begin())});
    } else if (elsewhere != pass.axes.end() && isInScope(pass.model, elsewhere->second.value, node.graph)) {
      formula.axes.push_back(elsewhere->second);
    } else {
      return {};
    }
  }
  return Size{floorDiv(product, formula.over), formula};
}

void Visit::setSizes(std::string_view attribute, size_t slot, std::vector<Size> list) {
  changed = true;
  // Before opset 13 a Split takes no computed sizes, but Slice nodes in its place do.
  const bool becomesSlices =
      node.is("Split") && pass.model.opsetOf(node) >= 10 && takesAttribute(pass.model, node, attribute);
  if (becomesSlices) {
    std::erase_if(node.attributes, [&](const Attribute& old) { return old.name == attribute; });
  } else if (takesAttribute(pass.model, node, attribute)) {
    std::vector<int64_t> values;
    for (const Size& size : list) {
      if (!size.expr.constant()) pass.failed = true;
      values.push_back(size.expr.constant().value_or(0));
    }
    node.setAttribute(Attribute::ofInts(std::string(attribute), std::move(values)));
    return;
  }
  node.inputs.resize(std::max(node.inputs.size(), slot + 1));
  inputs.resize(node.inputs.size());
  ValueShape& shape = inputs[slot];
  const bool isScalar = node.inputs[slot] && shape.shape && shape.shape->empty();
  // Inference only needs the slot to be filled; the list gets a value of its own when it is written.
  if (!node.inputs[slot]) node.inputs[slot] = node.inputs[0];
  shape = {ValueKind::Tensor, ElementType::Int64, std::vector<Dim>(), std::vector<Dim>()};
  if (!isScalar) shape.shape->push_back({std::ssize(list)});
  for (const Size& size : list) shape.elements->push_back({size.expr});
  rewrite.lists[static_cast<int>(slot)] = std::move(list);
}

void Visit::setNumbers(std::string_view attribute, size_t slot, const std::vector<int64_t>& list) {
  std::vector<Size> converted;
  for (const int64_t value : list) converted.push_back({value});
  setSizes(attribute, slot, std::move(converted));
}

void Visit::setAttribute(std::string name, int64_t value) {
  changed = true;
  node.setAttribute(Attribute::ofInt(std::move(name), value));
}

void Visit::becomeIdentity() {
  changed = true;
  node.opType = "Identity";
  node.attributes.clear();
  node.inputs.resize(1);
  inputs.resize(1);
  rewrite.lists.clear();
}

void Visit::addSite(size_t slot, int index, int64_t number, const Expr& meaning) {
  rewrite.sites.push_back({node.id, pass.model.node(node.id).input(slot), index, number, meaning});
}

}  // namespace onnxscope::baked
