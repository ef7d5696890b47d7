#pragma once

#include "core/tensor/datum.h"

namespace onnxscope {

// How far two results of one computation may be apart in this type, by rounding alone; 0 for exact types.
double toleranceOf(ElementType type);

// How one value differs from another. Errors are relative: an element's is measured against its own size plus the
// scale of its peers (see PeerScales), so that one tolerance suits logits, probabilities, boxes and masks alike.
struct Difference {
  std::string mismatch;  // Why elements cannot be compared: "the shape is [2, 3] instead of [1, 3]".
  double tolerance = 0;
  int64_t count = 0;
  int64_t beyond = 0;        // Elements that differ by more than the tolerance.
  int64_t nanInBoth = 0;     // These agree, but show nothing.
  double worstRelative = 0;  // Infinite where only one side is NaN or Inf, or where exact types differ.
  double worstAbsolute = 0;  // Over the finite pairs.
  Dims worstIndex;           // Of the worst element, which has the two values below.
  std::string expected;
  std::string actual;

  bool agrees() const { return mismatch.empty() && beyond == 0; }
  bool isAllNan() const { return count > 0 && nanInBoth == count; }
  // "3 of 64 elements differ, the most at [0, 5]: 0.25 instead of 0.5", "identical", "equal within 2.4e-07".
  std::string text() const;
};

// Floating types of different widths compare at the tolerance of the narrower, unless one is given. NaN equals NaN.
// Of a sequence or a map, the first element that disagrees stands for the whole. `leastScale` is for a caller who
// knows that even the smallest elements were rounded like numbers of that size.
Difference differenceBetween(const Datum& expected, const Datum& actual, std::optional<double> tolerance = {},
                             double leastScale = 0);

}  // namespace onnxscope
