#pragma once

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope::convert {

// Nodes of the main graph that follow each other, with the ones that prepare their weights.
struct ModelPart {
  std::vector<NodeId> nodes;
  std::vector<ValueId> reads;  // From outside the part, weights included.
  std::vector<ValueId> gives;  // What later parts, the model's outputs or a watcher need.
  std::vector<ValueId> spent;  // What no later part reads, and the model does not give.
};

// One part, unless the weights or the watched values, given with their bytes, are too large to hold at once.
std::vector<ModelPart> cutIntoParts(const Model& model, const std::map<ValueId, int64_t>& watchedBytes);

// Ids stay. `live` has the values that earlier parts gave, whose types the new inputs take.
ModelPtr modelOfPart(const ModelPtr& model, const ModelPart& part, const NamedData& live);

}  // namespace onnxscope::convert
