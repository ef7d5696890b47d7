#pragma once

#include "app/services/compare.h"

// TopK with sorted=0 may give its elements in any order, and runtimes do choose different ones.
namespace onnxscope {

std::vector<NodeId> unorderedNodes(const Model& model);
// The same model, with one of the orders that those nodes allow.
ModelPtr withSortedTopK(const ModelPtr& model);
// If the value has the order of such a node's output, both tensors sorted along that axis; otherwise as they are.
ValuePair inOneOrder(const Model& model, ValueId value, ValuePair pair);

}  // namespace onnxscope
