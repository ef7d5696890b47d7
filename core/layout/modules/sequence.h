#pragma once

#include "core/layout/modules/group.h"

namespace onnxscope::layout {

// Positions from `first` up to `end`.
struct Stretch {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
};

// The members of a group in a row, each after all that it reads and as near to its readers as it can be. Any stretch of
// them can become a group of its own without making a cycle.
class Sequence {
 public:
  struct Item {
    NodeId unit;     // None for a child.
    int child = -1;  // Its index among the group's children.
    NodeId last;     // The unit that gives its result.
    int units = 1;
    std::vector<int> readers;  // Positions, in order.
    bool isShared = false;     // A table from the side that is read again and again, such as a mask.
  };

  Sequence(const Group& group, const Units& units, MemberFlows& flows);

  int size() const { return static_cast<int>(items_.size()); }
  const Item& operator[](int position) const { return items_[position]; }
  // For each position of the stretch: how many of its items before that position are read at it or later within the
  // stretch. Shared ones do not count.
  std::vector<int> widths(Stretch stretch) const;

  // Moves the members of a stretch out of `group`, which this was made from, into a new group. Call finish() after the
  // last.
  Group take(Group& group, Stretch stretch, ModuleKind kind);
  // Removes what was taken, and adds the new children.
  void finish(Group& group, std::vector<Group> children) const;

 private:
  std::vector<Item> items_;
  std::vector<bool> isTaken_;
};

}  // namespace onnxscope::layout
