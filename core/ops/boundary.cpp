#include "core/ops/boundary.h"

#include <algorithm>

#include "core/model/traversal.h"
#include "core/ops/ops.h"

namespace onnxscope::ops {
namespace {

std::vector<GraphId> graphsOuterFirst(const Model& model) {
  std::vector<GraphId> graphs{model.mainGraph().id};
  std::ranges::copy(model.functions(), std::back_inserter(graphs));
  for (size_t next = 0; next < graphs.size(); ++next) {
    for (const NodeId node : model.graph(graphs[next]).nodes)
      std::ranges::copy(model.node(node).subgraphs(), std::back_inserter(graphs));
  }
  return graphs;
}

}  // namespace

std::vector<bool> varyingValues(const Model& model) {
  std::vector<bool> varying(model.valueSlots());
  const auto varies = [&](ValueId value) { return value && (varying[value.index] || model.isDangling(value)); };
  for (const GraphId graph : graphsOuterFirst(model)) {
    for (const ValueId input : model.graph(graph).inputs) {
      if (input) varying[input.index] = !model.value(input).weight;
    }
    for (const NodeId id : model.sortedNodes(graph)) {
      const Node& node = model.node(id);
      const bool isSource = node.inputs.empty() ? !node.is("Constant") : drawsRandomNumbers(model, node);
      if (!isSource && std::ranges::none_of(node.inputs, varies) && std::ranges::none_of(model.captures(id), varies))
        continue;
      for (const ValueId output : node.outputs) {
        if (output) varying[output.index] = true;
      }
    }
  }
  return varying;
}

Boundary boundaryOf(const Model& model, std::span<const NodeId> nodes) {
  std::vector<bool> isInside(model.nodeSlots());
  for (const NodeId node : nodes) isInside[node.index] = true;
  std::vector<NodeId> sorted;
  for (const GraphId graph : graphsOuterFirst(model)) {
    const NodeId owner = model.graph(graph).owner;
    for (const NodeId node : model.sortedNodes(graph)) {
      if (owner && isInside[owner.index]) {
        isInside[node.index] = true;
      } else if (isInside[node.index]) {
        sorted.push_back(node);
      }
    }
  }

  const std::vector<bool> varying = varyingValues(model);
  const auto isOutside = [&](NodeId node) { return !node || !isInside[node.index]; };
  std::vector<bool> isListed(model.valueSlots());
  Boundary boundary;
  for (const NodeId node : sorted) {
    for (const ValueId value : valuesReadBy(model, node)) {
      if (!value || !varying[value.index] || isListed[value.index] || !isOutside(model.producer(value))) continue;
      isListed[value.index] = true;
      boundary.inputs.push_back(value);
    }
    for (const ValueId value : model.node(node).outputs) {
      if (!value || !varying[value.index]) continue;
      if (model.isGraphOutput(value) || std::ranges::any_of(model.uses(value), isOutside, &Use::node))
        boundary.outputs.push_back(value);
    }
  }
  return boundary;
}

}  // namespace onnxscope::ops
