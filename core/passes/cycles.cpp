#include "core/passes/cycles.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/model.h"

namespace onnxscope {

void refuseCycles(const Model& model) {
  std::vector<bool> isDone(model.nodeSlots());
  for (const GraphId graph : model.allGraphs()) {
    for (const NodeId id : model.sortedNodes(graph)) {
      const auto comesLater = [&](ValueId read) {
        const NodeId source = model.producer(read);
        return source && model.node(source).graph == graph && !isDone[source.index];
      };
      if (std::ranges::any_of(model.node(id).inputs, comesLater) || std::ranges::any_of(model.captures(id), comesLater))
        refuse("{} is part of a cycle, so the model must be repaired first", model.displayName(id));
      isDone[id.index] = true;
    }
  }
}

}  // namespace onnxscope
