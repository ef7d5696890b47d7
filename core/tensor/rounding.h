#pragma once

#include "core/tensor/accuracy.h"

// Loops over tensors that were rounded to a narrow type.
namespace onnxscope {

// What a narrow type can hold of one tensor. With several scales, it is that of the widest.
struct NarrowRange {
  double low = 0;
  double high = 0;
  double step = 0;  // 0 for a floating type.
  int64_t scales = 1;
};

// To three digits, but 65504 stays as it is.
std::string roundedText(double value);

// The least and the greatest number of a narrow type.
std::pair<double, double> limitsOf(ElementType type);
// `zeroPoint` may be empty.
NarrowRange narrowRangeOf(ElementType type, const Tensor& scale, const Tensor& zeroPoint);

// What rounding did to a tensor.
struct RoundingProfile {
  static constexpr int bins = 64;

  NarrowRange grid;
  SignalAndNoise error;
  int64_t count = 0;
  double min = 0;  // These three cover the finite elements.
  double max = 0;
  double bulk = 0;  // 99% of the magnitudes are no larger.

  int64_t outside = 0;  // Elements past the grid's ends,
  double outsideNoise = 0;
  int64_t flushed = 0;  // those that became 0,
  double flushedNoise = 0;
  int64_t masked = 0;   // and those that stand for minus infinity.
  double unmasked = 0;  // The largest magnitude of the others.
  double gain = 1;      // The factor that takes the elements closest to the rounded ones.

  double widestChannel = 0;  // The largest magnitude in a channel.
  double medianChannel = 0;

  // It spans the values, and the ends of the grid unless its type is a floating one that holds them all.
  std::vector<int64_t> histogram;
  double histogramLow = 0;
  double histogramHigh = 0;

  double magnitude() const { return std::max(-min, max); }
};

// Both are float32, and have one shape. A negative axis means that the tensor has no channels.
RoundingProfile profileRounding(const Tensor& exact, const Tensor& rounded, const NarrowRange& grid, int channelAxis);

// Whether any finite element of a float32 tensor is larger than that in magnitude.
bool exceeds(const Tensor& values, double magnitude);

// For two float32 weights of one size: whether the second may be the first, rounded and perhaps scaled by channel.
bool resembles(const Tensor& original, const Tensor& rounded);

// The original with a factor for each position on its first two axes, chosen to come closest to `rounded`.
struct ScaledWeight {
  Tensor weight;
  bool isUniform = false;  // One factor does about as well.
};
ScaledWeight scaledLike(const Tensor& original, const Tensor& rounded);

// [rows, columns] of a 2-, 4- or 8-bit unsigned type, from rows of whole bytes that are filled from the lowest bit.
Result<Tensor> unpackedRows(const Tensor& bytes, ElementType type, int64_t rows, int64_t columns);

}  // namespace onnxscope
