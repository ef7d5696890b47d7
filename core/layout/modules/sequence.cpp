#include "core/layout/modules/sequence.h"

#include <algorithm>
#include <numeric>

namespace onnxscope::layout {
namespace {

constexpr size_t manyReaders = 6;

// Each member follows what it needs, the longest way first. So a branch stands just before the place where it joins.
class MemberOrder {
 public:
  MemberOrder(const Digraph& flow, const std::vector<Sequence::Item>& members)
      : flow_(flow), depth_(flow.size()), isSeen_(flow.size()) {
    for (const int member : topologicalOrder(flow)) {
      for (const int arc : flow.in[member]) depth_[member] = std::max(depth_[member], depth_[flow.arcs[arc].from]);
      depth_[member] += members[member].units;
    }
    isShared_.assign(flow.size(), true);
    for (int member = 0; member < flow.size(); ++member) {
      const std::vector<int> sources = deepestLast(sourcesOf(member));
      if (!sources.empty()) isShared_[sources.back()] = false;
    }
    for (int member = 0; member < flow.size(); ++member) {
      const size_t readers = flow.out[member].size();
      isShared_[member] = readers >= manyReaders || (readers > 1 && isShared_[member]);
    }
  }

  bool isShared(int member) const { return isShared_[member]; }

  std::vector<int> run() {
    std::vector<int> members(flow_.size());
    std::iota(members.begin(), members.end(), 0);
    for (const int member : members) {
      if (isShared_[member]) visit(member);
    }
    members = deepestLast(std::move(members));
    std::for_each(members.rbegin(), members.rend(), [&](int member) { visit(member); });
    return std::move(order_);
  }

 private:
  std::vector<int> sourcesOf(int member) const {
    std::vector<int> sources;
    for (const int arc : flow_.in[member]) sources.push_back(flow_.arcs[arc].from);
    return sources;
  }

  // Of two that are as deep, the earlier operand comes last.
  std::vector<int> deepestLast(std::vector<int> members) const {
    std::ranges::reverse(members);
    std::ranges::stable_sort(members, {}, [&](int member) { return depth_[member]; });
    return members;
  }

  void visit(int start) {
    std::vector<std::pair<int, std::vector<int>>> path;
    const auto enter = [&](int member) {
      if (isSeen_[member]) return;
      isSeen_[member] = true;
      path.emplace_back(member, deepestLast(sourcesOf(member)));
    };
    enter(start);
    while (!path.empty()) {
      std::vector<int>& waiting = path.back().second;
      if (waiting.empty()) {
        append(path.back().first);
        path.pop_back();
      } else {
        const int next = waiting.back();
        waiting.pop_back();
        enter(next);
      }
    }
  }

  // A dead end, such as the last step before a side output, stays with its source.
  void append(int member) {
    order_.push_back(member);
    for (const int arc : flow_.out[member]) {
      const int reader = flow_.arcs[arc].to;
      if (isSeen_[reader] || !flow_.out[reader].empty() || flow_.in[reader].size() > 1) continue;
      isSeen_[reader] = true;
      order_.push_back(reader);
    }
  }

  const Digraph& flow_;
  std::vector<int> depth_;
  std::vector<bool> isSeen_;
  std::vector<bool> isShared_;
  std::vector<int> order_;
};

}  // namespace

Sequence::Sequence(const Group& group, const Units& units, MemberFlows& flows) : isTaken_(group.memberCount()) {
  std::vector<Item> members;
  for (const NodeId unit : group.units) members.push_back({.unit = unit, .last = unit});
  for (int child = 0; child < std::ssize(group.children); ++child) {
    Item& item = members.emplace_back(Item{.child = child, .units = 0});
    group.children[child].forEachUnit([&](NodeId unit) {
      if (item.units == 0 || units.position(unit) > units.position(item.last)) item.last = unit;
      ++item.units;
    });
  }
  const Digraph flow = flows.of(group);
  MemberOrder ordering(flow, members);
  std::vector<int> positions(members.size(), -1);
  for (const int member : ordering.run()) {
    for (const int arc : flow.in[member]) {
      if (const int source = positions[flow.arcs[arc].from]; source >= 0) items_[source].readers.push_back(size());
    }
    positions[member] = size();
    items_.push_back(std::move(members[member]));
    items_.back().isShared = ordering.isShared(member);
  }
}

std::vector<int> Sequence::widths(Stretch stretch) const {
  std::vector<int> widths(stretch.size() + 1);
  for (int position = stretch.first; position < stretch.end; ++position) {
    const Item& item = items_[position];
    const auto beyond = std::ranges::lower_bound(item.readers, stretch.end);
    if (item.isShared || beyond == item.readers.begin()) continue;
    ++widths[position + 1 - stretch.first];
    --widths[*std::prev(beyond) + 1 - stretch.first];
  }
  std::partial_sum(widths.begin(), widths.end(), widths.begin());
  return widths;
}

Group Sequence::take(Group& group, Stretch stretch, ModuleKind kind) {
  Group part{.kind = kind, .scope = group.scope};
  for (int position = stretch.first; position < stretch.end; ++position) {
    const Item& item = items_[position];
    isTaken_[position] = true;
    if (item.unit) {
      part.units.push_back(item.unit);
    } else {
      part.children.push_back(std::move(group.children[item.child]));
    }
  }
  return part;
}

void Sequence::finish(Group& group, std::vector<Group> children) const {
  group.units.clear();
  for (int position = 0; position < size(); ++position) {
    const Item& item = items_[position];
    if (isTaken_[position]) continue;
    if (item.unit) {
      group.units.push_back(item.unit);
    } else {
      children.push_back(std::move(group.children[item.child]));
    }
  }
  group.children = std::move(children);
}

}  // namespace onnxscope::layout
