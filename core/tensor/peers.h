#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// Tensor::number, and quicker for the commonest type.
inline double floatAt(const Tensor& tensor, int64_t index) {
  return tensor.type() == ElementType::Float32 ? tensor.as<float>()[index] : tensor.number(index);
}

// The scale against which each element's error is measured, besides its own size.
//
// A sum that cancels keeps the rounding of its terms, so a small element may be as far off as its peers are. Its peers
// are the elements of its row, column or channel, whichever has the smallest values: scores are not judged by the boxes
// beside them. A mask's stand-ins for infinity are nobody's peers. And the scale shrinks when the large elements show
// that there was little rounding to inherit.
class PeerScales {
 public:
  // The tensors are floating and have one shape.
  PeerScales(const Tensor& expected, const Tensor& actual, double tolerance);

  double at(int64_t index) const;
  // The usual size of an element of the whole tensor.
  double typical() const { return typical_; }

 private:
  struct Axis {
    int64_t stride = 1;
    std::vector<double> scales;  // Of each slice across it.
  };

  std::vector<Axis> axes_;
  double typical_ = 0;
  double whole_ = 0;  // The scale of an element that has no slice to go by.
};

}  // namespace onnxscope
