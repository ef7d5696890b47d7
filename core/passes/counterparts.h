#pragma once

#include <vector>

#include "core/model/ids.h"

namespace onnxscope {

// Pairs the parts of a model with those of one edited from it. Edits keep ids, but for the onnx library's
// conversions, after which names are all there is to go by.
class Counterparts {
 public:
  // Two models that were loaded apart have only names in common.
  Counterparts(const Model& before, const Model& after, bool loadedApart = false);

  bool keptIds() const { return keptIds_; }
  // Each takes a part of the edited model, and gives "none" for one that was added.
  NodeId former(NodeId id) const { return id ? nodes_[id.index] : id; }
  ValueId former(ValueId id) const { return id ? values_[id.index] : id; }

 private:
  void pairByName(const Model& before, const Model& after);

  bool keptIds_;
  std::vector<NodeId> nodes_;
  std::vector<ValueId> values_;
};

}  // namespace onnxscope
