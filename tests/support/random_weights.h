#pragma once

#include <map>

#include "core/model/model.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// Normally distributed, and the same for the same seed.
Tensor randomTensor(const Dims& dims, unsigned seed, float deviation = 1);

// ONNX text, as for modelFromText, in which each input whose name starts with "w" becomes a weight: the one in `given`,
// or else a random one that keeps its layer's output about as large as its input.
ModelPtr modelWithWeights(std::string_view text, const std::map<std::string, Tensor>& given = {});

// Feeds for one input, "x".
std::vector<NamedData> randomFeeds(const Dims& dims, int count, unsigned seed = 100);

}  // namespace onnxscope
