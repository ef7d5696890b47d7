// The program may have computed with the traced size: x / sqrt(length), variance / (length - 1), sum / (h * w). The
// file cannot tell such a number from one that only happens to match, so it stays, and is shown to the user.

#include <algorithm>
#include <cmath>

#include "core/ops/ops.h"
#include "core/passes/repairs/baked/rewrite.h"

namespace onnxscope::baked {
namespace {

double roundingOf(ElementType type) {
  return type == ElementType::BFloat16 ? 8e-3 : type == ElementType::Float16 ? 1e-3 : 1e-5;
}

bool isMadeBy(const Model& model, ValueId value, std::initializer_list<std::string_view> operators) {
  return model.producer(value) && ops::isAnyOf(model.node(model.producer(value)), operators);
}

// x * (1 + erf(...)).
bool gates(const Model& model, const Node& node) {
  return node.is("Mul") && std::ranges::any_of(node.inputs, [&](ValueId gate) {
           return isMadeBy(model, gate, {"Add"}) &&
                  std::ranges::any_of(model.node(model.producer(gate)).inputs,
                                      [&](ValueId term) { return isMadeBy(model, term, {"Erf", "Tanh"}); });
         });
}

// GELU's constants 0.5 and sqrt(2) do not come from a size.
bool isOfGelu(const Model& model, const Node& node, double number) {
  if (number < 0.49 || number > 2.01 || !node.output(0)) return false;
  const auto uses = model.uses(node.output(0));
  if (uses.size() == 1 && model.node(uses.front().node).is("Erf")) return true;
  const auto isGated = [&](ValueId id) {
    return isMadeBy(model, id, {"Mul"}) && gates(model, model.node(model.producer(id)));
  };
  return (number == 0.5 || number == 2) && (gates(model, node) || std::ranges::any_of(node.inputs, isGated) ||
                                            (uses.size() == 1 && gates(model, model.node(uses.front().node))));
}

// Whether the constant in that slot enters the arithmetic on data.
bool scalesData(const Visit& visit, size_t slot, bool isFloat) {
  const Node& node = visit.node;
  if (node.is("Cast")) return isFloating(static_cast<ElementType>(node.intAttribute("to").value_or(0)));
  if (node.is("Pow")) return slot == 0;
  if (isFloat && visit.pass.model.functionOf(node)) return true;
  if (isFloat)
    return ops::isAnyOf(node, {"Add", "CastLike", "Div", "Identity", "Log", "Mod", "Mul", "Range", "Reciprocal", "Sqrt",
                               "Sub", "Unsqueeze"});
  return node.is("CastLike") ||
         (ops::isAnyOf(node, {"Div", "Mod", "Mul"}) && node.inputs.size() == 2 && !visit.inputs[1 - slot].elements);
}

void noteScale(Visit& visit, ValueId holder, const Weight& weight) {
  if (weight.count() != 1 || !(isFloating(weight.type()) || isInteger(weight.type()))) return;
  const auto data = weight.read();
  if (!data) return;
  const double number = data->number(0);
  // Small offsets are everywhere: 1 + erf, a cell's centre, an epsilon.
  if (ops::isAnyOf(visit.node, {"Add", "Sub"}) && std::abs(number) <= 3) return;
  if (isOfGelu(visit.pass.model, visit.node, number)) return;
  visit.pass.scales.push_back({visit.node.id, holder, number, roundingOf(weight.type())});
}

// The traced sizes that a number may have been computed from, by their value.
class SizeForms {
 public:
  SizeForms(const Pass& pass, const Shapes& shapes) : pass_(pass), shapes_(shapes) {
    for (const std::string& symbol : pass.tracing.symbols) add(lengths_, Expr::symbol(symbol));
    for (const ValueId id : pass.model.allValues()) {
      if (const auto& shape = shapes.of(id).shape; shape && !shape->empty()) addShape(*shape);
    }
  }

  // "1/sqrt(length)"; empty if the number is no such form of any size.
  std::string formOf(const Scale& scale) const {
    const double magnitude = std::abs(scale.number);
    if (!std::isnormal(magnitude) || magnitude == 1) return {};
    const bool isInverse = magnitude < 1;
    const double factor = isInverse ? 1 / magnitude : magnitude;
    for (const auto* sizes : {&lengths_, &counts_}) {
      for (const int less : {0, 1}) {
        const Expr* size = find(*sizes, factor + less, scale.tolerance);
        if (!size) continue;
        const Expr form = *size - less;
        return fmt::format(fmt::runtime(!isInverse        ? "{}"
                                        : form.asSymbol() ? "1/{}"
                                                          : "1/({})"),
                           shapes_.shortText(form));
      }
    }
    const Expr* size = find(lengths_, factor * factor, 2 * scale.tolerance);
    return size ? fmt::format("{}sqrt({})", isInverse ? "1/" : "", shapes_.shortText(*size)) : "";
  }

 private:
  using ByValue = std::map<double, Expr>;

  static const Expr* find(const ByValue& sizes, double value, double tolerance) {
    const auto found = sizes.lower_bound(value * (1 - tolerance));
    return found != sizes.end() && found->first <= value * (1 + tolerance) ? &found->second : nullptr;
  }

  // A size that was traced at 1 leaves no mark: batch * 64 is then just a 64.
  bool leavesMark(const Expr& size) const {
    return pass_.follows(size) && std::ranges::any_of(size.symbols(), [&](const std::string& symbol) {
             return pass_.tracing.symbols.contains(symbol) && pass_.traced(Expr::symbol(symbol)) > 1;
           });
  }

  void add(ByValue& sizes, const Expr& size) const {
    const auto value = leavesMark(size) ? pass_.traced(size) : std::nullopt;
    if (value > 1) sizes.try_emplace(static_cast<double>(*value), size);
  }

  void addShape(const std::vector<Dim>& shape) {
    Expr area = 1;
    Expr row = 1;
    for (const Dim& axis : std::span(shape).subspan(1)) {
      add(lengths_, axis);
      row = row * axis.expr;
      if (pass_.follows(axis)) area = area * axis.expr;
    }
    add(lengths_, area);
    const Expr& rows = shape.front().expr;
    for (const Expr& count : {rows, row, rows * row, rows * area}) add(counts_, count);
    // Code that divides by the number of all elements counts the rows too, even if there was only one.
    const Expr all = rows * row;
    if (pass_.follows(all) && pass_.traced(all) > 1) counts_.try_emplace(static_cast<double>(*pass_.traced(all)), all);
  }

  const Pass& pass_;
  const Shapes& shapes_;
  ByValue lengths_;  // Single axes, and height * width.
  ByValue counts_;   // Numbers of elements. Their square roots are not looked for.
};

}  // namespace

void noteScales(Visit& visit) {
  const Node& node = visit.node;
  if (visit.rewrite.divisor) return;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const WeightPtr weight = node.inputs[slot] ? visit.pass.model.storedData(node.inputs[slot]) : nullptr;
    if (weight && scalesData(visit, slot, isFloating(weight->type()))) noteScale(visit, node.inputs[slot], *weight);
  }
  if (const Attribute* fill = node.is("ConstantOfShape") ? node.attribute("value") : nullptr) {
    for (const WeightPtr& weight : fill->tensors) noteScale(visit, {}, *weight);
  }
  const bool isProduct = node.is("Gemm") || node.opType == "FusedMatMul";
  if (const auto factor = node.floatAttribute(isProduct ? "alpha" : "scale")) {
    visit.pass.scales.push_back({node.id, {}, *factor, roundingOf(ElementType::Float32)});
  }
}

void findSuspectScales(Pass& pass, const Shapes& shapes) {
  if (pass.scales.empty()) return;
  const SizeForms sizes(pass, shapes);
  for (const Scale& scale : pass.scales) {
    std::string form = sizes.formOf(scale);
    if (!form.empty()) pass.suspectConstants.push_back({scale.node, scale.holder, scale.number, std::move(form)});
  }
}

}  // namespace onnxscope::baked
