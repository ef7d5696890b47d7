#pragma once

#include "core/layout/structure.h"

namespace onnxscope {

// For each module, by index: the sum of what its nodes have in `byNode`, those of the modules inside it included.
template <class Amount>
std::vector<Amount> sumByModule(const layout::Structure& structure, const std::vector<Amount>& byNode) {
  std::vector<Amount> sums(structure.modules.size());
  for (const NodeId node : structure.model->allNodes()) {
    if (const int module = structure.moduleOfNode[node.index]; module >= 0) sums[module] += byNode[node.index];
  }
  // A module comes after the one around it.
  for (size_t module = sums.size(); module-- > 0;) {
    if (const int parent = structure.modules[module].parent; parent >= 0) sums[parent] += sums[module];
  }
  return sums;
}

}  // namespace onnxscope
