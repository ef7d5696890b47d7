#pragma once

#include "core/tensor/precision/calibration.h"

namespace onnxscope {

// The weights of a layer, as one row for each output channel. A row holds `taps` numbers for each input channel that it
// reads: 9 for a 3×3 convolution, and 1 for a matrix product.
struct RowLayout {
  int64_t rows = 0;
  int64_t inputs = 0;  // Of one row.
  int64_t taps = 1;
  int64_t kernelWidth = 1;
  int64_t groups = 1;

  int64_t rowLength() const { return inputs * taps; }
  int64_t allInputs() const { return inputs * groups; }
  int64_t firstInputOf(int64_t row) const { return row / (rows / groups) * inputs; }
};

// Any of the lists may be empty.
struct RowRounding {
  Channels inputFactors;  // The weights of each input channel are multiplied by these first.
  Channels inputMeans;    // Of the input before it is divided by the factors.
  Channels leastScales;   // By row.
  // Where neighbouring pixels are alike, each tap makes up for the errors of those before it.
  float neighbourCorrelation = 0;
  // An x86 processor without VNNI adds the products of two neighbouring weights in 16 bits, which saturate. This keeps
  // each such pair within ±128, and so costs about half of the bit that halving all weights would.
  bool avoidsSaturation = false;

  bool operator==(const RowRounding&) const = default;
};

struct RoundedRow {
  float scale = 1;
  float meanError = 0;  // What rounding adds to the output on average, and the bias should take away.
};

// Rounds rows to int8, with a scale each and no zero point.
class RowQuantizer {
 public:
  RowQuantizer(const RowLayout& layout, const RowRounding& rounding);
  RoundedRow quantize(int64_t row, std::span<const float> weights, std::span<int8_t> codes);

 private:
  RoundedRow quantizePlainly(std::span<const float> weights, std::span<int8_t> codes);
  float scaleFor(int64_t row) const;
  void passOnError(int64_t index, int64_t tap, float error);

  const RowLayout& layout_;
  const RowRounding& rounding_;
  std::vector<float> wanted_;  // Tap by tap, which is the order in which runtimes multiply them.
};

// Multiplies each input channel's weights by its factor, and divides each row by its own. Either list may be empty.
Tensor withScaledChannels(const Tensor& weights, const RowLayout& layout, const Channels& inputFactors,
                          const Channels& rowDivisors);

// Some of the columns of a matrix, as rows.
Tensor columnsAsRows(const Tensor& matrix, int64_t first, int64_t count);

}  // namespace onnxscope
