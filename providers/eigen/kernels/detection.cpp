#include <algorithm>
#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

struct Box {
  std::array<float, 2> low;
  std::array<float, 2> high;

  Box(const float* numbers, bool centred) {
    for (int i = 0; i < 2; ++i) {
      low[i] = centred ? numbers[i] - numbers[i + 2] / 2 : std::min(numbers[i], numbers[i + 2]);
      high[i] = centred ? numbers[i] + numbers[i + 2] / 2 : std::max(numbers[i], numbers[i + 2]);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  float intersectionOverUnion(const Box& other) const {
    float shared = 1;
    for (int i = 0; i < 2; ++i)
      shared *= std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.F);
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }
};

// The boxes whose score is above a threshold, best first.
Dims candidates(std::span<const float> scores, double threshold) {
  Dims indices;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > threshold) indices.push_back(i);
  }
  std::ranges::sort(indices,
                    [&](int64_t a, int64_t b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
  return indices;
}

void nonMaxSuppression(Call& call) {
  const Tensor boxes = converted<float>(call.inputOfRank(0, 3));
  require(boxes.dims()[2] == 4, "the last axis of {} must be 4", call.operand(0));
  const int64_t count = boxes.dims()[1];
  const int64_t classes = call.inputOfRank(1, 3).dims()[1];
  const Tensor scores = converted<float>(call.inputOfShape(1, {boxes.dims()[0], classes, count}));
  const int64_t most = call.has(2) ? call.single(2).integer(0) : 0;
  const double overlap = call.has(3) ? call.single(3).number(0) : 0;
  require(overlap >= 0 && overlap <= 1, "iou_threshold is {}, but must be from 0 to 1", overlap);
  const double threshold = call.has(4) ? call.single(4).number(0) : -INFINITY;
  const bool centred = call.flag("center_point_box");
  Dims selection;
  for (int64_t row = 0; row * count < scores.count(); ++row) {
    std::vector<Box> kept;
    for (const int64_t index : candidates(scores.as<float>().subspan(row * count, count), threshold)) {
      if (std::ssize(kept) >= most) break;
      const Box box(&boxes.as<float>()[(row / classes * count + index) * 4], centred);
      if (std::ranges::any_of(kept, [&](const Box& better) { return box.intersectionOverUnion(better) > overlap; }))
        continue;
      kept.push_back(box);
      selection.insert(selection.end(), {row / classes, row % classes, index});
    }
  }
  call.output(integerTensor(selection, {std::ssize(selection) / 3, 3}));
}

constexpr NamedKernel detectionTable[] = {{"NonMaxSuppression", nonMaxSuppression}};

}  // namespace

KernelTable detectionKernels() { return detectionTable; }

}  // namespace onnxscope::eigen
