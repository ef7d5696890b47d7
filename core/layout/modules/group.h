#pragma once

#include "core/layout/adjacency.h"
#include "core/layout/modules/units.h"
#include "core/layout/structure.h"

namespace onnxscope::layout {

// A module before it is numbered and counted. Collapsing any group leaves no cycle.
struct Group {
  ModuleKind kind = ModuleKind::Named;
  std::string name;
  std::string contents;  // "Conv ×6, Resize ×3", where the name does not say.
  int scope = 0;         // The scope that its name stands for.
  bool opensAtFirst = false;
  std::vector<NodeId> units;  // Those that are in no child.
  std::vector<Group> children;

  size_t memberCount() const { return units.size() + children.size(); }

  template <class Visit>
  void forEachUnit(Visit visit) const {
    for (const NodeId unit : units) visit(unit);
    for (const Group& child : children) child.forEachUnit(visit);
  }

  size_t unitCount() const {
    size_t count = 0;
    forEachUnit([&](NodeId) { ++count; });
    return count;
  }
};

// How the data flows between the members of a group, which are its units and then its children.
class MemberFlows {
 public:
  MemberFlows(const Units& units, int nodeSlots) : units_(units), memberOf_(nodeSlots, -1) {}

  Digraph of(const Group& group);
  // About how many pixels long the group is when it is open, with those children open that open at first.
  double lengthOf(const Group& group);

 private:
  const Units& units_;
  std::vector<int> memberOf_;  // By unit; -1 between calls.
};

}  // namespace onnxscope::layout
