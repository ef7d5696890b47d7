#include "core/tensor/precision/value_range.h"

#include <Eigen/Core>

#include <cmath>

namespace onnxscope {

void ValueRange::add(const Tensor& tensor) {
  if (tensor.type() != ElementType::Float32 || tensor.count() == 0) return;
  const Eigen::Map<const Eigen::ArrayXf> all(tensor.as<float>().data(), tensor.count());
  if (std::isfinite(all.sum())) {
    least = std::min(least, all.minCoeff());
    most = std::max(most, all.maxCoeff());
    return;
  }
  for (const float number : tensor.as<float>()) {
    if (std::isfinite(number)) {
      least = std::min(least, number);
      most = std::max(most, number);
    } else if (number < 0) {
      hasMinusInfinity = true;
    } else {
      hasNanOrPlusInfinity = true;
    }
  }
}

}  // namespace onnxscope
