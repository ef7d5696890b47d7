#pragma once

#include "core/passes/precision/int8/plan.h"

namespace onnxscope::int8 {

struct Equalized {
  ModelPtr model;
  std::vector<NodeId> convolutions;  // Those whose weights changed.
};

// Smooths the channels between convolutions at no cost when the model runs: one convolution's weights are divided by
// the factors, and the next one's multiplied. The model computes the same, and the tensors in between get "_scaled"
// added to their names. Throws an Error if a weight cannot be read, or when cancelled.
Equalized equalize(const Plan& calibrated, const Progress& progress);

}  // namespace onnxscope::int8
