#pragma once

#include "core/model/model.h"
#include "core/tensor/difference.h"

namespace onnxscope {

// How one call of a module differs from what the user's program saved of it.
struct ModuleDifference {
  std::string module;
  int call = 0;              // 0 if it is called only once.
  std::string mergedModule;  // A neighbour with no nodes of its own, which was compared together with it.
  ValueId value;
  Difference total;
  std::optional<Difference> own;  // On the saved inputs; nothing if these are not all known.

  bool makesError() const { return own && !own->agrees(); }
  // "encoder.act (call 2)".
  std::string title() const;
};

// Where a run parts from arrays that are named by module.
struct ModuleFinding {
  int64_t compared = 0;                 // Modules with an output that was found in the graph.
  std::vector<std::string> uncompared;  // The others, but for those that give their input back.

  std::optional<ModuleDifference> first;
  std::optional<ModuleDifference> maker;  // `first`, or the innermost module around it that makes the error itself.
  // Unless `first` makes the error: the nodes between the values that agree and it, or else the outputs.
  std::vector<NodeId> suspects;

  // Ends the sentence "The runs differ": "first in the module encoder.layer.0". Empty if no module does.
  std::string place() const;
  std::vector<std::string> explanation(const Model& model) const;
};

}  // namespace onnxscope
