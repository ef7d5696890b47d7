#pragma once

#include "app/services/common/tolerances.h"
#include "core/tensor/datum.h"

namespace onnxscope::optimizer {

// How far apart two right ways of computing each value of a model may be.
class Rounding {
 public:
  // A margin that no reordering of sums reaches.
  static constexpr double wideMargin = 10;

  Rounding(const Model& model, const Shapes& shapes, const ProviderConfig& config);

  // `margin` widens the tolerance of the floating types.
  bool isExceeded(ValueId value, const Datum& expected, const Datum& actual, double margin = 1) const;
  double toleranceOf(ValueId value) const { return tolerances_.of(value); }
  // Whether it is computed through quantised tensors, where the least change may move an element by a whole step.
  bool isQuantized(ValueId value) const { return isQuantized_[value.index]; }

 private:
  double stepOf(ValueId value, const Tensor& tensor) const;

  const Model& model_;
  Tolerances tolerances_;
  std::vector<bool> isQuantized_;
};

// ONNX Runtime's products with such weights may saturate on x86 processors without VNNI.
bool hasInt8Weights(const Model& model);

// The sum of the squared errors, in which an expected NaN or Inf does not count. It is infinite for another shape.
double squaredError(const Datum& expected, const Datum& actual);

}  // namespace onnxscope::optimizer
