#include "app/document/picks.h"

#include <algorithm>
#include <utility>

#include "core/model/by_name.h"
#include "core/model/lineage.h"

namespace onnxscope {
namespace {

// Without "none" and repeats.
std::vector<Selection> distinctParts(const std::vector<Selection>& parts) {
  std::set<std::pair<NodeId, ValueId>> seen{std::pair(NodeId{}, ValueId{})};
  std::vector<Selection> distinct;
  for (const Selection part : parts) {
    if (seen.emplace(part.node, part.value).second) distinct.push_back(part);
  }
  return distinct;
}

}  // namespace

SelectionSet containedIn(SelectionSet selected, const ModelPtr& model) {
  for (Selection& part : selected.parts) part = model ? findAgain(part, *model, *model) : Selection{};
  selected.parts = distinctParts(selected.parts);
  return selected;
}

std::set<NodeId> containedIn(std::set<NodeId> nodes, const ModelPtr& model) {
  std::erase_if(nodes, [&](NodeId node) { return !model || !model->contains(node); });
  return nodes;
}

Picks carriedOver(Picks picks, const Model& before, const Model& after) {
  auto& [selected, breakpoints] = picks;
  if (selected.parts.empty() && breakpoints.empty()) return picks;
  const std::optional<Lineage> lineage = lineageBetween(before, after);
  const auto carried = [&](Selection old) {
    if (!lineage) return findAgain(old, before, after);
    return Selection{.node = lineage->nodes.successor(old.node), .value = lineage->values.successor(old.value)};
  };
  std::ranges::transform(selected.parts, selected.parts.begin(), carried);
  selected.parts = distinctParts(selected.parts);
  for (const NodeId node : std::exchange(breakpoints, {})) breakpoints.insert(carried({.node = node}).node);
  breakpoints.erase(NodeId{});
  return picks;
}

}  // namespace onnxscope
