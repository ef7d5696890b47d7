#pragma once

#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

// A numeric tensor of any size, reduced to what fits a plot. No outlier is averaged away.
namespace onnxscope {

// Of the finite elements. Integers get bins that hold the same number of values each.
struct Histogram {
  double start = 0;
  double binWidth = 1;
  std::vector<int64_t> counts;
};

Histogram histogramOf(const Tensor& tensor, const Statistics& statistics, int mostBins);

// The index of the first element of that value, or of the first NaN or Inf if the value is NaN.
std::optional<int64_t> findElement(const Tensor& tensor, double value);

struct Sample {
  int64_t element = 0;  // In the slice.
  double value = 0;
};

// The lowest and the highest element, and the first that is not finite, of each of at most `runs` runs, in order.
std::vector<Sample> envelopeOf(const Slice& slice, int64_t runs);

// Each cell holds the element of its block that is farthest from 0, or one that is not finite.
struct Grid {
  int rows = 0;
  int columns = 0;
  std::vector<Sample> cells;
};

Grid gridOf(const Slice& slice, int mostRows, int mostColumns);

}  // namespace onnxscope
