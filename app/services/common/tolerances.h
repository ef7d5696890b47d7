#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// For each value, the tolerance of the narrowest floating type that it is computed through. A branch in float16 does
// not loosen the rest of the model.
class Tolerances {
 public:
  Tolerances() = default;
  Tolerances(const Model& model, const Shapes& shapes);

  // The loosest for "none".
  double of(ValueId value) const;
  double loosest() const;

 private:
  std::vector<double> byValue_;  // 0 where no float is involved.
  double loosest_ = 0;
};

}  // namespace onnxscope
