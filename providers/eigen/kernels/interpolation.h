#pragma once

// How much a sample counts at a distance, for Resize and GridSample.
namespace onnxscope::eigen {

inline double linearWeight(double distance) { return distance < 1 ? 1 - distance : 0; }

// Keys' cubic convolution.
inline double cubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

}  // namespace onnxscope::eigen
