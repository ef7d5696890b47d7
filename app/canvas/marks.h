#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "core/model/ids.h"

namespace onnxscope {

enum class ChangeMark { Added, Removed, Changed };

// What is drawn over the graph. Changing it never moves anything. A mark on something collapsed or folded shows on
// its box.
struct Marks {
  // Problems.
  std::set<NodeId> failed;
  std::set<NodeId> warned;
  std::set<ValueId> failedValues;  // Graph inputs and outputs.
  std::set<NodeId> causes;
  std::set<ValueId> causeValues;
  std::set<NodeId> path;  // From the causes to the failure.

  // The trail of a size.
  std::set<ValueId> trail;

  // Stepping.
  std::set<NodeId> done;
  NodeId current;
  std::set<NodeId> breakpoints;
  std::map<ValueId, std::string> observedShapes;  // "1×32×64", in place of the inferred sizes.

  // A profile or a comparison.
  std::map<NodeId, double> heat;         // From 0 to 1.
  std::map<NodeId, std::string> badges;  // A few characters at the node: "1.2 ms".
  // The same for modules, idioms and stacks, by their keys. Without one, a closed box is as hot as its hottest node.
  std::map<std::string, double> moduleHeat;
  std::map<std::string, std::string> moduleBadges;

  // Where a run took place: the number of a partition from 1, or 0 for the CPU.
  std::map<NodeId, int> regions;
  std::string regionsOwner;  // "CUDA".

  // The differences between two models. A box that hides some says how many.
  std::map<NodeId, ChangeMark> changedNodes;
  std::map<ValueId, ChangeMark> changedValues;  // Inputs, outputs, weights and edges.

  // Where both say something of one node or value, `other` wins.
  void add(const Marks& other);
  bool operator==(const Marks&) const = default;
};

// The marks of one feature, which no other overwrites. One that was made without a view shows nothing.
class MarkLayer {
 public:
  MarkLayer() = default;
  explicit MarkLayer(std::function<void(Marks)> replace) : replace_(std::move(replace)) {}

  // In place of what it showed before.
  void show(Marks marks) const {
    if (replace_) replace_(std::move(marks));
  }

 private:
  std::function<void(Marks)> replace_;
};

}  // namespace onnxscope
