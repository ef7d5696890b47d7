#include "core/layout/modules/opening.h"

#include <algorithm>

namespace onnxscope::layout {
namespace {

constexpr size_t mostCardsAtFirst = 36;
constexpr size_t fewCards = 10;
constexpr double dominantShare = 0.6;
constexpr double longestLayer = 1150;

size_t shownCards(const Group& group) {
  if (group.kind == ModuleKind::Stack) return shownCards(group.children.front()) + 1;
  size_t cards = group.units.size();
  for (const Group& child : group.children) cards += child.opensAtFirst ? shownCards(child) : 1;
  return cards;
}

void setAllOpen(Group& group, bool isOpen) {
  for (Group& child : group.children) {
    child.opensAtFirst = isOpen;
    setAllOpen(child, isOpen);
  }
}

void dissolveStacks(Group& group) {
  std::vector<Group> children;
  for (Group& child : group.children) {
    dissolveStacks(child);
    if (child.kind == ModuleKind::Stack) {
      std::ranges::move(child.children, std::back_inserter(children));
    } else {
      children.push_back(std::move(child));
    }
  }
  group.children = std::move(children);
}

class OpeningChooser {
 public:
  OpeningChooser(Group& top, MemberFlows& flows, double longest) : top_(top), flows_(flows), longest_(longest) {}

  void run() {
    top_.opensAtFirst = true;
    const size_t all = top_.unitCount();
    if (all <= mostCardsAtFirst) {
      setAllOpen(top_, true);
      if (fits()) return;
      setAllOpen(top_, false);
    }
    offerChildren(top_);
    while (!closed_.empty() && shownCards(top_) <= mostCardsAtFirst) {
      const auto largest = std::ranges::max_element(closed_, {}, &Closed::units);
      const auto [group, units] = *largest;
      closed_.erase(largest);
      // A stack is a summary already.
      if (group->kind == ModuleKind::Stack) return;
      group->opensAtFirst = true;
      const bool dominates = static_cast<double>(units) >= dominantShare * static_cast<double>(all);
      group->opensAtFirst = (dominates || shownCards(top_) <= fewCards) && fits();
      if (!group->opensAtFirst) return;
      offerChildren(*group);
    }
  }

 private:
  struct Closed {
    Group* group;
    size_t units;
  };

  bool fits() const { return shownCards(top_) <= mostCardsAtFirst && flows_.lengthOf(top_) <= longest_; }

  void offerChildren(Group& group) {
    for (Group& child : group.children) {
      if (child.kind != ModuleKind::SideChain) closed_.push_back({&child, child.unitCount()});
    }
  }

  Group& top_;
  MemberFlows& flows_;
  double longest_;
  std::vector<Closed> closed_;
};

void openLayers(Group& group, MemberFlows& flows) {
  for (Group& child : group.children) {
    if (group.kind == ModuleKind::Stack && !child.opensAtFirst) OpeningChooser(child, flows, longestLayer).run();
    openLayers(child, flows);
  }
}

}  // namespace

void chooseOpening(Group& root, MemberFlows& flows, double longest) {
  // Where all layers fit at once, a picker would only hide some.
  if (root.unitCount() <= mostCardsAtFirst) {
    Group whole = root;
    dissolveStacks(whole);
    setAllOpen(whole, true);
    if (flows.lengthOf(whole) <= longest) root = std::move(whole);
  }
  OpeningChooser(root, flows, longest).run();
  openLayers(root, flows);
}

}  // namespace onnxscope::layout
