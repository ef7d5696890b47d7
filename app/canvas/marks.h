#pragma once

#include <map>
#include <set>
#include <string>

#include "core/model/ids.h"

namespace onnxscope {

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
  std::map<NodeId, std::string> badges;  // A few characters at the node: "1.2 ms", "CUDA".
};

}  // namespace onnxscope
