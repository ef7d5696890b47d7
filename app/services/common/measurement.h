#pragma once

#include "core/feeds/model_accuracy.h"
#include "providers/api/run.h"

namespace onnxscope {

// How a model did against a reference, over a set of samples.
struct Measurement {
  ModelAccuracy accuracy;
  std::optional<RunFailure> failure;  // The first, after which no sample is run.
  size_t failedSample = 0;
  bool referenceFailed = false;  // The failure is the reference's, and not the model's.
};

}  // namespace onnxscope
