#pragma once

#include <set>

#include "core/model/model.h"
#include "core/model/selection_set.h"

namespace onnxscope {

// The parts of a model that the user has picked.
struct Picks {
  SelectionSet selected;
  std::set<NodeId> breakpoints;
};

// Without repeats, and without what the model lacks. It may be null.
SelectionSet containedIn(SelectionSet selected, const ModelPtr& model);
std::set<NodeId> containedIn(std::set<NodeId> nodes, const ModelPtr& model);

// Follows them by their lineage, or by name if the model was read or built anew.
Picks carriedOver(Picks picks, const Model& before, const Model& after);

}  // namespace onnxscope
