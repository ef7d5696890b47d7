#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace onnxscope {

// The element whose rank is nearest to that share of the way from the least to the greatest. There must be one.
inline float quantileOf(std::vector<float> values, double share) {
  const auto position = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, position);
  return *position;
}

}  // namespace onnxscope
