#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

inline constexpr float largestFloat16 = 65504;

// The span of the numbers that a tensor has held, over any number of runs. It always includes 0.
struct ValueRange {
  float least = 0;  // Of the finite ones; likewise the most.
  float most = 0;
  bool hasMinusInfinity = false;
  bool hasNanOrPlusInfinity = false;

  // Only float32 counts.
  void add(const Tensor& tensor);
  float magnitude() const { return std::max(-least, most); }
  bool isFinite() const { return !hasMinusInfinity && !hasNanOrPlusInfinity; }
};

}  // namespace onnxscope
