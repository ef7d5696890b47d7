#include "core/cost/formulas.h"

#include <sstream>

#include "core/base/text.h"
#include "core/model/model.h"
#include "core/shapes/multiply_adds.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

Expr bytesFormula(const ValueShape& shape, int withoutAxis = -1) {
  if (!shape.shape) return {};
  Expr bits = bitWidth(shape.element);
  for (int axis = 0; axis < std::ssize(*shape.shape); ++axis) {
    if (axis != withoutAxis) bits = bits * (*shape.shape)[axis].expr;
  }
  return floorDiv(bits, 8);
}

const Formula& workFormula(const ModelCost& cost, GraphId graph, std::map<GraphId, Formula>& known) {
  if (!known.try_emplace(graph, Formula{.isWhole = false}).second) return known.at(graph);
  Formula formula;
  for (const NodeId node : cost.model->sortedNodes(graph)) {
    if (const auto body = cost.countedBodies.find(node); body != cost.countedBodies.end()) {
      const Formula& inner = workFormula(cost, body->second, known);
      for (const Expr& term : inner.terms) formula.add(term);
      formula.isWhole &= inner.isWhole;
    } else if (cost.nodes[node.index].multiplyAdds > 0) {
      formula.add(multiplyAddsOf(*cost.symbolic, cost.model->node(node)));
    }
  }
  return known[graph] = std::move(formula);
}

}  // namespace

void Formula::add(const Expr& term) {
  constexpr size_t mostTerms = 64;
  const Expr sum = terms.empty() ? Expr() : terms.back() + term;
  if (sum.isKnown()) {
    terms.back() = sum;
  } else if (term.isKnown() && terms.size() < mostTerms) {
    terms.push_back(term);
  } else {
    isWhole = false;
  }
}

std::optional<double> Formula::evaluate(const Sizes& sizes) const {
  double sum = 0;
  for (const Expr& term : terms) {
    const std::optional<int64_t> value = term.evaluate(sizes);
    if (!value) return {};
    sum += static_cast<double>(*value);
  }
  return sum;
}

std::string Formula::text(const layout::ShortNames& names) const {
  std::vector<std::string> parts;
  // Short names come without spaces, and a long sum needs places at which to wrap.
  for (const Expr& term : terms) {
    std::istringstream sum(names.text(term));
    for (std::string part; std::getline(sum, part, '+');) parts.push_back(part);
  }
  if (!isWhole) parts.emplace_back("?");
  return parts.empty() ? "0" : joined(parts, " + ");
}

Formula multiplyAddsFormula(const ModelCost& cost) {
  std::map<GraphId, Formula> known;
  Formula formula = workFormula(cost, cost.model->mainGraph().id, known);
  formula.isWhole &= cost.total.uncountedNodes == 0;
  return formula;
}

Formula peakMemoryFormula(const ModelCost& cost) {
  Formula formula{.isWhole = cost.total.unsizedTensors == 0};
  for (const ValueId tensor : cost.peak.tensors) formula.add(bytesFormula(cost.symbolic->of(tensor)));
  return formula;
}

Formula cacheGrowthFormula(const ModelCost& cost) {
  Formula formula;
  for (const Place& axis : cost.cache.axes) formula.add(bytesFormula(cost.symbolic->of(axis.value), axis.index));
  return formula;
}

std::vector<std::string> formulaLegend(const ModelCost& cost) {
  std::set<int> entries;
  for (const Formula& formula : {multiplyAddsFormula(cost), peakMemoryFormula(cost), cacheGrowthFormula(cost)}) {
    for (const Expr& term : formula.terms) cost.names.addEntries(term, entries);
  }
  std::vector<std::string> lines;
  for (const int entry : entries)
    lines.push_back(cost.names.legend()[entry].name + " = " + cost.names.legend()[entry].meaning);
  return lines;
}

}  // namespace onnxscope
