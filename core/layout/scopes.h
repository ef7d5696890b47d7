#pragma once

#include <string>
#include <vector>

#include "core/layout/folding.h"

namespace onnxscope::layout {

// The hierarchy that the exporter wrote, in "/"-separated names or in node metadata. Scope 0 is the root.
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
Scopes readScopes(const Model& model, const Folding& folding);

// In any tree whose elements have a parent and a depth. -1 stands for "none yet" and gives the other.
template <class Tree>
int commonAncestor(const Tree& tree, int a, int b) {
  if (a < 0 || b < 0) return a < 0 ? b : a;
  while (a != b) {
    int& deeper = tree[a].depth >= tree[b].depth ? a : b;
    deeper = tree[deeper].parent;
  }
  return a;
}

}  // namespace onnxscope::layout
