#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// The measures cover the finite elements only.
struct Statistics {
  int64_t finite = 0;
  int64_t nans = 0;
  int64_t positiveInfinities = 0;
  int64_t negativeInfinities = 0;
  int64_t zeros = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double deviation = 0;
};

Statistics statisticsOf(const Tensor& tensor);
// Quicker than statisticsOf. True for types that cannot hold NaN or Inf.
bool allFinite(const Tensor& tensor);

}  // namespace onnxscope
