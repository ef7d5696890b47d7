#pragma once

#include "core/tensor/tensor.h"

// The likeliest classes or tokens in a row of scores.
namespace onnxscope {

struct Ranked {
  int64_t index = 0;
  float score = 0;
  float probability = 0;  // By softmax. NaN if a score is NaN or Inf, or if all are -Inf.
};

// The highest first, and of equal scores the one that comes first, as in numpy's argmax.
std::vector<Ranked> rankScores(std::span<const float> scores, size_t most);
// Whether they are from 0 up and sum to 1, so that they need no softmax.
bool areProbabilities(std::span<const float> scores);

// `count` elements of a numeric tensor, from index `first` on.
std::vector<float> floatsOf(const Tensor& tensor, int64_t first, int64_t count);

// For each position on the other axes, the index on `axis` that has the highest score.
std::vector<int32_t> bestIndices(const Tensor& scores, int axis);

}  // namespace onnxscope
