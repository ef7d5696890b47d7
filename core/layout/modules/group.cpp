#include "core/layout/modules/group.h"

#include <algorithm>

#include "core/layout/metrics.h"

namespace onnxscope::layout {

Digraph MemberFlows::of(const Group& group) {
  int count = 0;
  for (const NodeId unit : group.units) memberOf_[unit.index] = count++;
  for (const Group& child : group.children) {
    child.forEachUnit([&](NodeId unit) { memberOf_[unit.index] = count; });
    ++count;
  }
  std::vector<Arc> arcs;
  std::vector<int> lastReader(count, -1);  // A member's units are visited together, so this finds repeated arcs.
  group.forEachUnit([&](NodeId unit) {
    const int to = memberOf_[unit.index];
    for (const NodeId source : units_.sources(unit)) {
      const int from = memberOf_[source.index];
      if (from < 0 || from == to || lastReader[from] == to) continue;
      lastReader[from] = to;
      arcs.push_back({from, to});
    }
  });
  group.forEachUnit([&](NodeId unit) { memberOf_[unit.index] = -1; });
  return {count, std::move(arcs)};
}

double MemberFlows::lengthOf(const Group& group) {
  constexpr double edge = measure::labelLine + measure::arrow + 2;
  constexpr double bend = 16;
  constexpr double frame = measure::frameHeader + bend;
  if (group.kind == ModuleKind::Stack) return lengthOf(group.children.front()) + measure::header + edge + bend;
  const Digraph flow = of(group);
  std::vector<double> ends(flow.size());
  double longest = 0;
  for (const int member : topologicalOrder(flow)) {
    double& end = ends[member];
    for (const int arc : flow.in[member]) end = std::max(end, ends[flow.arcs[arc].from]);
    end += (flow.in[member].size() > 1 ? bend : 0) + (flow.out[member].size() > 1 ? bend : 0);
    if (member < std::ssize(group.units)) {
      end += measure::header + edge;
    } else {
      const Group& child = group.children[member - group.units.size()];
      end += child.opensAtFirst ? lengthOf(child) + frame : measure::collapsed + edge;
    }
    longest = std::max(longest, end);
  }
  return longest;
}

}  // namespace onnxscope::layout
