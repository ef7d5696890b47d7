#include "core/tensor/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tensor/convert.h"
#include "core/tensor/peers.h"
#include "core/tensor/transpose.h"

namespace onnxscope {

std::vector<Ranked> rankScores(std::span<const float> scores, size_t most) {
  std::vector<Ranked> best;
  if (scores.empty() || most == 0) return best;
  for (int64_t index = 0; index < std::ssize(scores); ++index) {
    const float score = scores[index];
    if (best.size() == most && !(score > best.back().score)) continue;
    if (best.size() == most) best.pop_back();
    best.insert(std::ranges::find_if(best, [score](const Ranked& kept) { return score > kept.score; }), {index, score});
  }
  // Most of a vocabulary lies this far below the best token, and adds nothing that a float would show.
  constexpr float negligible = -22;
  const float highest = best.front().score;
  double sum = 0;
  for (const float score : scores) {
    if (!(score - highest < negligible)) sum += std::exp(score - highest);
  }
  for (Ranked& kept : best) kept.probability = static_cast<float>(std::exp(kept.score - highest) / sum);
  return best;
}

bool areProbabilities(std::span<const float> scores) {
  return std::ranges::all_of(scores, [](float score) { return score >= 0; }) &&
         std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) < 0.01;
}

std::vector<float> floatsOf(const Tensor& tensor, int64_t first, int64_t count) {
  std::vector<float> values(count);
  if (count == 0) return values;
  convertElements(tensor.type(), &tensor.bytes()[first * elementBytes(tensor.type())], ElementType::Float32,
                  values.data(), count);
  return values;
}

std::vector<int32_t> bestIndices(const Tensor& scores, int axis) {
  if (scores.count() == 0) return {};
  const int64_t length = scores.dims()[axis];
  const int64_t stride = stridesOf(scores.dims())[axis];
  std::vector<int32_t> best(scores.count() / length);
  for (int64_t at = 0; at < std::ssize(best); ++at) {
    const int64_t first = at / stride * stride * length + at % stride;
    double highest = floatAt(scores, first);
    for (int32_t index = 1; index < length; ++index) {
      const double score = floatAt(scores, first + index * stride);
      if (!(score > highest)) continue;
      highest = score;
      best[at] = index;
    }
  }
  return best;
}

}  // namespace onnxscope
