#include "core/passes/by_hand/split.h"

#include <algorithm>

#include "core/model/traversal.h"
#include "core/ops/boundary.h"
#include "core/passes/by_hand/outputs.h"

namespace onnxscope {
namespace {

struct Halves {
  std::vector<NodeId> first;
  std::vector<NodeId> second;
};

// Nodes that compute from weights alone are in neither, and go with whichever half reads them.
Halves halvesAt(const Model& model, const std::vector<NodeId>& nodes) {
  std::vector<bool> isLater(model.nodeSlots());
  for (const NodeId id : nodes) {
    if (const NodeId outer = model.contains(id) ? outermost(model, id) : NodeId{}) isLater[outer.index] = true;
  }
  const std::vector<bool> varies = ops::varyingValues(model);
  const auto comesLater = [&](ValueId read) { return model.producer(read) && isLater[model.producer(read).index]; };
  const auto isVarying = [&](ValueId output) { return output && varies[output.index]; };
  Halves halves;
  for (const NodeId id : model.sortedNodes(model.mainGraph().id)) {
    if (std::ranges::any_of(valuesReadBy(model, id), comesLater)) isLater[id.index] = true;
    if (isLater[id.index]) {
      halves.second.push_back(id);
    } else if (std::ranges::any_of(model.node(id).outputs, isVarying)) {
      halves.first.push_back(id);
    }
  }
  return halves;
}

Result<ModelPtr> onlyHalf(const ModelPtr& model, const Halves& halves, const std::vector<NodeId>& kept) {
  if (halves.second.empty()) return fail("The model cannot be split inside a function");
  if (halves.first.empty()) return fail("Nothing is computed before {}", model->displayName(halves.second.front()));
  ops::Boundary boundary = ops::boundaryOf(*model, kept);
  std::erase_if(boundary.inputs, [&](ValueId input) { return model->isGraphInput(input); });
  return extractPart(boundary.inputs, boundary.outputs).apply(model);
}

}  // namespace

Edit keepBefore(std::vector<NodeId> nodes) {
  return {"Keep the first half", [nodes = std::move(nodes)](const ModelPtr& model) {
            const Halves halves = halvesAt(*model, nodes);
            return onlyHalf(model, halves, halves.first);
          }};
}

Edit keepFrom(std::vector<NodeId> nodes) {
  return {"Keep the second half", [nodes = std::move(nodes)](const ModelPtr& model) {
            const Halves halves = halvesAt(*model, nodes);
            return onlyHalf(model, halves, halves.second);
          }};
}

bool computesBefore(const Model& model, const std::vector<NodeId>& nodes) {
  const Halves halves = halvesAt(model, nodes);
  return !halves.first.empty() && !halves.second.empty();
}

}  // namespace onnxscope
