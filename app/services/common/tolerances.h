#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"
#include "providers/api/config.h"

namespace onnxscope {

// For each value, the tolerance of the narrowest floating type that it is computed through. A branch in float16 does
// not loosen the rest of the model. On a provider that may use TF32, a product or a convolution of float32 counts as
// float16, whose mantissa is as long.
class Tolerances {
 public:
  Tolerances() = default;
  Tolerances(const Model& model, const Shapes& shapes, const ProviderConfig& config);

  // The loosest for "none".
  double of(ValueId value) const;
  double loosest() const;

 private:
  std::vector<double> byValue_;  // 0 where no float is involved.
  double loosest_ = 0;
};

}  // namespace onnxscope
