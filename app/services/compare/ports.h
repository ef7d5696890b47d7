#pragma once

#include <span>

#include "core/model/lineage.h"

namespace onnxscope {

// An input or an output of the model, and that of the reference which it stands for. Either may be "none".
struct PortPair {
  ValueId ours;
  ValueId theirs;
};

// The interfaces of two models, paired: the model's ports in their order, and then those that only the reference has.
struct Ports {
  Ports(const Model& model, const Model& reference, const Lineage& lineage, bool isEdit);

  std::vector<PortPair> inputs;
  std::vector<PortPair> outputs;
};

}  // namespace onnxscope
