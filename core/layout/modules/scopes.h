#pragma once

#include <string>
#include <vector>

#include "core/layout/folding.h"

namespace onnxscope::layout {

// The hierarchy that the exporter wrote, in node metadata or in the names of nodes, tensors and weights.
// Scope 0 is the root.
struct Scopes {
  struct Scope {
    std::string name;
    std::string className;  // "BertAttention", where the exporter stored it.
    int parent = -1;
    int depth = 0;
  };

  std::vector<Scope> all;
  std::vector<int> ofNode;  // Set for unfolded nodes only.
};

// A node with no scope of its own, such as one that an optimiser added, gets the one around its readers.
Scopes readScopes(const Model& model, const Folding& folding, const Progress& progress);

}  // namespace onnxscope::layout
