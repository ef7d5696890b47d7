#pragma once

#include "core/layout/modules/scopes.h"

namespace onnxscope::layout {

// A module before it is numbered and counted.
struct Group {
  enum class Kind { Named, Stack, SideChain };

  Kind kind = Kind::Named;
  std::string name;
  int scope = 0;              // The scope that its name stands for.
  int layers = 0;             // Of a stack.
  std::vector<NodeId> nodes;  // Those that are in no child.
  std::vector<Group> children;
};

// Groups the unfolded nodes of a graph so that collapsing any group leaves no cycle.
Group groupNodes(const Model& model, const Shapes& shapes, const Folding& folding, const Scopes& scopes, GraphId graph,
                 const Progress& progress);

}  // namespace onnxscope::layout
