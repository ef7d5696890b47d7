#pragma once

#include "core/model/model.h"

namespace onnxscope::float16 {

// For each value, by index: whether its numbers end up only in what a Softmax reads. There any large negative number
// means "leave this out", whatever its size.
std::vector<bool> valuesFeedingOnlySoftmax(const Model& model);

struct ClampedMasks {
  ModelPtr model;
  int64_t count = 0;
};

// Constants among those values that are past float16's range become ±10,000. That masks as well as -3.4e38, and the sum
// of a few such masks is still finite. Throws an Error if one cannot be read.
ClampedMasks withClampedMasks(const ModelPtr& model);

}  // namespace onnxscope::float16
