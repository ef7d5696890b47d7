#include "app/panels/investigation/heat.h"

#include <algorithm>
#include <cmath>

#include "core/cost/module_cost.h"

namespace onnxscope {

Marks heatMarks(const layout::Structure& structure, const std::vector<double>& amounts, double total,
                const std::function<std::string(double)>& text) {
  std::vector<double> sums = sumByModule(structure, amounts);
  for (const int root : structure.rootOfGraph) {
    if (root >= 0) sums[root] = 0;
  }
  double most = 0;
  for (const double amount : amounts) most = std::max(most, amount);
  for (const double sum : sums) most = std::max(most, sum);
  // The power keeps a layer's nodes visible on the scale of the whole model.
  const auto heat = [most](double amount) { return std::pow(amount / most, 0.4); };

  Marks marks;
  for (const NodeId node : structure.model->allNodes()) {
    const double amount = amounts[node.index];
    if (amount <= 0) continue;
    marks.heat.emplace_hint(marks.heat.end(), node, heat(amount));
    marks.badges.emplace_hint(marks.badges.end(), node, text(amount));
  }
  for (size_t module = 0; module < sums.size(); ++module) {
    if (sums[module] <= 0) continue;
    const std::string& key = structure.modules[module].key;
    marks.moduleHeat[key] = heat(sums[module]);
    marks.moduleBadges[key] = text(sums[module]) + " · " + percentText(sums[module] / std::max(total, most));
  }
  return marks;
}

std::string percentText(double share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.0995 ? 1 : 0);
}

}  // namespace onnxscope
