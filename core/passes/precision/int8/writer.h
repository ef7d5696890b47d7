#pragma once

#include "core/passes/precision/int8/rounded_weights.h"
#include "core/passes/precision/rounding_probe.h"

namespace onnxscope::int8 {

// The opset that the fastest forms of these layers need.
int64_t leastOpset(const Plan& plan);

// Writes each layer in its form, with the standard's operators in the patterns that ONNX Runtime fuses. A layer's node
// keeps its id. Throws an Error if a weight cannot be read, or when cancelled.
ModelPtr writeModel(const Plan& plan, const std::vector<Form>& forms, RoundedWeights& rounded,
                    const Progress& progress);

// By layer: the rounding of its weights where they are only stored in int8. They refer to the plan.
std::vector<Rounding> weightRoundingsOf(const Plan& plan, RoundedWeights& rounded);

// A rounding in the fastest forms, and the layers that need it.
struct NoiseSource {
  Rounding rounding;
  std::vector<size_t> layers;
  bool isOfWeights = false;  // Of a layer that never computes in integers. Otherwise it is of an activation.
};

// The roundings refer to the plan and the weights, which must outlive them.
std::vector<NoiseSource> noiseSourcesOf(const Plan& plan, RoundedWeights& rounded);

}  // namespace onnxscope::int8
