#include "app/services/reports/cost_json.h"

#include "app/services/modules.h"
#include "core/cost/formulas.h"
#include "core/ops/boundary.h"

namespace onnxscope {
namespace {

// A count prints without a fraction while a double can tell it exactly.
Json amountJson(double amount) { return amount < 9e15 ? Json(static_cast<int64_t>(amount)) : Json(amount); }

void addAmounts(Json& json, const Cost& cost) {
  json["parameters"] = amountJson(cost.parameters);
  json["multiply_adds"] = amountJson(cost.multiplyAdds);
  json["activation_bytes"] = amountJson(cost.activationBytes);
  json["uncounted_nodes"] = cost.uncountedNodes;
  json["unsized_tensors"] = cost.unsizedTensors;
}

Json costRowsJson(const std::vector<CostRow>& rows) {
  Json json = Json::array();
  for (const CostRow& row : rows) {
    json.push_back({{"name", row.name}, {"detail", row.detail}});
    addAmounts(json.back(), row.cost);
  }
  return json;
}

Json formulaJson(const Formula& formula) {
  std::string text;
  for (const Expr& term : formula.terms) text += (text.empty() ? "" : " + ") + term.text();
  return !formula.isWhole ? Json() : Json(text.empty() ? "0" : text);
}

Json portsJson(const ModelCost& cost, const std::vector<ValueId>& values) {
  Json json = Json::array();
  for (const ValueId id : values) {
    const ValueShape& shape = cost.symbolic->of(id);
    json.push_back(
        {{"name", cost.model->value(id).name}, {"type", typeName(shape.element)}, {"shape", shapeText(shape)}});
  }
  return json;
}

void addWholeModel(Json& json, const ModelCost& cost) {
  json["multiply_adds_formula"] = formulaJson(multiplyAddsFormula(cost));
  json["counts_loops_once"] = cost.hasLoops();
  Json tensors = Json::array();
  for (const ValueId id : cost.peak.tensors) tensors.push_back(cost.model->value(id).name);
  json["peak"] = {{"bytes", amountJson(cost.peak.bytes)},
                  {"node", nameOrNull(*cost.model, cost.peak.node)},
                  {"tensors", tensors},
                  {"formula", formulaJson(peakMemoryFormula(cost))}};
  json["cache"] = nullptr;
  if (cost.cache.axes.empty()) return;
  json["cache"] = {{"bytes_per_token", amountJson(cost.cache.bytesPerToken)},
                   {"tensors", cost.cache.axes.size()},
                   {"formula", formulaJson(cacheGrowthFormula(cost))}};
}

}  // namespace

Json costJson(const ModelCost& cost, const layout::Structure& structure, int module) {
  const CostTable table = costTableOf(cost, structure, module);
  Json json;
  json["sizes"] = Json::object();
  for (const auto& [symbol, size] : cost.sizes) json["sizes"][symbol] = size;
  addAmounts(json, table.total);
  if (module < 0) {
    addWholeModel(json, cost);
  } else {
    const ops::Boundary boundary = ops::boundaryOf(*cost.model, nodesOfModule(structure, module));
    json["module"] = modulePath(structure, module);
    json["inputs"] = portsJson(cost, boundary.inputs);
    json["outputs"] = portsJson(cost, boundary.outputs);
  }
  json["modules"] = costRowsJson(table.modules);
  json["operators"] = costRowsJson(table.operators);
  json["nodes"] = costRowsJson(table.nodes);
  return json;
}

}  // namespace onnxscope
