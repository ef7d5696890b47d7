#pragma once

#include <limits>

#include "core/tensor/tensor.h"

namespace onnxscope {

// Tensor::number, and quicker for the commonest type.
inline double floatAt(const Tensor& tensor, int64_t index) {
  return tensor.type() == ElementType::Float32 ? tensor.as<float>()[index] : tensor.number(index);
}

// Unlike std::min and std::max, these give no reference, which would keep a loop from being vectorised.
template <class Real>
Real smaller(Real a, Real b) {
  return b < a ? b : a;
}
template <class Real>
Real larger(Real a, Real b) {
  return a < b ? b : a;
}

// For a number that is not negative.
template <class Real>
Real saturated(double number) {
  return static_cast<Real>(smaller<double>(number, std::numeric_limits<Real>::max()));
}

// The scale against which each element's error is measured, besides its own size.
//
// A sum that cancels keeps the rounding of its terms, so a small element may be as far off as its peers are. Its peers
// are the elements of its row, column or channel, whichever has the smallest values: scores are not judged by the boxes
// beside them. A mask's stand-ins for infinity are nobody's peers. And the scale shrinks when the large elements show
// that there was little rounding to inherit.
template <class Real>
class PeerScales {
 public:
  // The tensors have one shape, and Real, which is float or double, is the type of both.
  PeerScales(const Tensor& expected, const Tensor& actual, double tolerance);

  // Gives the scales of the elements from `first` on.
  void read(int64_t first, std::span<Real> scales) const;
  // The usual size of an element of the whole tensor.
  double typical() const { return typical_; }

 private:
  struct Axis {
    int64_t stride = 1;
    std::vector<Real> scales;  // Of each slice across it.
  };

  std::vector<Axis> outerAxes_;
  std::vector<Real> columns_;  // Empty if all elements have the scale `whole_`.
  double typical_ = 0;
  Real whole_ = 0;
};

}  // namespace onnxscope
