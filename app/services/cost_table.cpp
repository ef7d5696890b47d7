#include "app/services/cost_table.h"

#include <algorithm>

#include "app/services/modules.h"
#include "core/base/text.h"
#include "core/cost/module_cost.h"

namespace onnxscope {
namespace {

bool costsAnything(const Cost& cost) {
  return cost.parameters + cost.multiplyAdds + cost.activationBytes > 0 ||
         cost.uncountedNodes + cost.unsizedTensors > 0;
}

// Whether the totals include the graph, which they do not for the cheaper branch of an If.
bool isInCountedBranch(const ModelCost& cost, GraphId graph) {
  for (NodeId owner = cost.model->graph(graph).owner; owner; owner = cost.model->graph(graph).owner) {
    const auto counted = cost.countedBodies.find(owner);
    if (counted == cost.countedBodies.end() || counted->second != graph) return false;
    graph = cost.model->node(owner).graph;
  }
  return true;
}

// A node with subgraphs has no row, since the nodes in those have theirs. A function counts by its calls.
std::vector<CostRow> operatorRows(const ModelCost& cost, const std::vector<CostRow>& nodes, bool isWholeModel) {
  std::map<std::string, std::pair<Cost, int64_t>> sums;
  for (const CostRow& row : nodes) {
    const Node& node = cost.model->node(row.node);
    const bool isInFunction = cost.model->graph(node.graph).function.has_value();
    if (!node.subgraphs().empty() || (isWholeModel && isInFunction)) continue;
    auto& [sum, count] = sums[node.opType];
    sum += !isWholeModel || isInCountedBranch(cost, node.graph) ? row.cost : Cost{.parameters = row.cost.parameters};
    ++count;
  }
  std::vector<CostRow> rows;
  for (const auto& [opType, sum] : sums) rows.push_back({opType, counted(sum.second, "node"), sum.first});
  return rows;
}

std::vector<CostRow> familyRows(const std::vector<ModuleFamily>& families, const std::vector<Cost>& sums) {
  std::vector<CostRow> rows;
  for (const ModuleFamily& family : families) {
    CostRow row{.name = family.name, .detail = family.detail, .module = family.modules.front()};
    for (const int module : family.modules) row.cost += sums[module];
    if (costsAnything(row.cost)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

CostTable costTableOf(const ModelCost& cost, const layout::Structure& structure, int module) {
  const Model& model = *cost.model;
  const std::vector<Cost> sums = sumByModule(structure, cost.nodes);
  const auto isWanted = [&](int other) { return module < 0 || structure.isInside(other, module); };
  CostTable table{.total = module < 0 ? cost.total : sums[module],
                  .modules = familyRows(moduleFamilies(structure, false, module), sums),
                  .families = familyRows(moduleFamilies(structure, true, module), sums)};
  for (const NodeId node : model.allNodes()) {
    if (isWanted(structure.moduleOfNode[node.index]) && costsAnything(cost.nodes[node.index]))
      table.nodes.push_back({model.displayName(node), model.node(node).opType, cost.nodes[node.index], node});
  }
  const int top = module < 0 ? structure.rootOfGraph[model.mainGraph().id.index] : module;
  const auto isLayerOfItsOwn = [&](const CostRow& row) {
    return structure.moduleOfNode[row.node.index] == top && row.cost.parameters + row.cost.multiplyAdds > 0;
  };
  if (!table.families.empty()) std::ranges::copy_if(table.nodes, std::back_inserter(table.families), isLayerOfItsOwn);
  table.operators = operatorRows(cost, table.nodes, module < 0);
  return table;
}

}  // namespace onnxscope
