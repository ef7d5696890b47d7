#include "core/tensor/nudge.h"

#include <algorithm>
#include <random>

namespace onnxscope {

std::optional<Tensor> nudged(const Tensor& tensor, double share) {
  const bool isQuantized = isInteger(tensor.type()) && bitWidth(tensor.type()) == 8;
  if (!isFloating(tensor.type()) && !isQuantized) return {};
  const Result<Tensor> converted = tensor.cast(ElementType::Float64);
  if (!converted) return {};
  Tensor wide = converted->clone();
  constexpr unsigned oneStepIn = 16;
  const double lowest = isSigned(tensor.type()) ? -128 : 0;
  std::mt19937 random(1);
  for (double& value : wide.mutableAs<double>()) {
    const double change = random() % 2 == 0 ? share : -share;
    if (!isQuantized) {
      value *= 1 + change;
    } else if (random() % oneStepIn == 0) {
      value = std::clamp(value + (change > 0 ? 1 : -1), lowest, lowest + 255);
    }
  }
  const Result<Tensor> result = wide.cast(tensor.type());
  return result ? std::optional(*result) : std::nullopt;
}

}  // namespace onnxscope
