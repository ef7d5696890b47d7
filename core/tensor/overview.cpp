#include "core/tensor/overview.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace onnxscope {
namespace {

// Calls `visit(element, value)` from `first` up to `end`.
template <class Visit>
void forEach(const Slice& slice, int64_t first, int64_t end, Visit visit) {
  std::array<double, 4096> buffer;
  for (; first < end; first += std::ssize(buffer)) {
    const auto block = std::span(buffer).first(std::min(std::ssize(buffer), end - first));
    slice.read(first, block);
    for (int64_t i = 0; i < std::ssize(block); ++i) visit(first + i, block[i]);
  }
}

Slice flat(const Tensor& tensor) { return Slice::of(tensor.reshaped({tensor.count()})); }

int64_t dividedUp(int64_t count, int64_t parts) { return (count + parts - 1) / parts; }

}  // namespace

Histogram histogramOf(const Tensor& tensor, const Statistics& statistics, int mostBins) {
  if (statistics.finite == 0) return {};
  int bins = std::clamp(static_cast<int>(2 * std::sqrt(statistics.finite)), std::min(10, mostBins), mostBins);
  Histogram histogram{.start = statistics.min, .binWidth = statistics.max / bins - statistics.min / bins};
  if (!isFloating(tensor.type()) || !std::isnormal(histogram.binWidth)) {
    const double span = statistics.max - statistics.min + 1;
    histogram = {.start = statistics.min - 0.5, .binWidth = std::ceil(span / mostBins)};
    bins = std::isfinite(span) ? static_cast<int>(std::ceil(span / histogram.binWidth)) : 1;
  }
  histogram.counts.resize(bins);
  const double perBin = 1 / histogram.binWidth;
  const double firstBin = histogram.start * perBin;
  forEach(flat(tensor), 0, tensor.count(), [&](int64_t, double value) {
    const double bin = value * perBin - firstBin;
    if (std::isfinite(value)) ++histogram.counts[bin >= bins ? bins - 1 : bin > 0 ? static_cast<int>(bin) : 0];
  });
  return histogram;
}

std::optional<int64_t> findElement(const Tensor& tensor, double value) {
  constexpr int64_t stretch = 1 << 16;
  std::optional<int64_t> found;
  const Slice slice = flat(tensor);
  for (int64_t first = 0; first < tensor.count() && !found; first += stretch) {
    forEach(slice, first, std::min(first + stretch, tensor.count()), [&](int64_t index, double element) {
      if (!found && (std::isnan(value) ? !std::isfinite(element) : element == value)) found = index;
    });
  }
  return found;
}

std::vector<Sample> envelopeOf(const Slice& slice, int64_t runs) {
  const int64_t length = dividedUp(slice.count(), runs);
  std::vector<Sample> samples;
  for (int64_t first = 0; first < slice.count(); first += length) {
    Sample low{-1, INFINITY};
    Sample high{-1, -INFINITY};
    Sample odd{-1};
    forEach(slice, first, std::min(first + length, slice.count()), [&](int64_t element, double value) {
      if (!std::isfinite(value)) {
        if (odd.element < 0) odd = {element, value};
        return;
      }
      if (value < low.value) low = {element, value};
      if (value > high.value) high = {element, value};
    });
    std::array picks{low, high, odd};
    std::ranges::sort(picks, {}, &Sample::element);
    for (const Sample& pick : picks) {
      if (pick.element > (samples.empty() ? -1 : samples.back().element)) samples.push_back(pick);
    }
  }
  return samples;
}

Grid gridOf(const Slice& slice, int mostRows, int mostColumns) {
  const int64_t width = slice.columns();
  const int64_t height = slice.rows();
  Grid grid{.rows = static_cast<int>(std::min<int64_t>(height, mostRows)),
            .columns = static_cast<int>(std::min<int64_t>(width, mostColumns))};
  grid.cells.assign(static_cast<size_t>(grid.rows) * grid.columns, {-1});
  // Steps through the cells as a line is drawn, which spares a division per element.
  int64_t row = 0;
  int64_t remainder = 0;
  int column = 0;
  Sample* cells = grid.cells.data();
  forEach(slice, 0, slice.count(), [&](int64_t element, double value) {
    Sample& cell = cells[column];
    if (cell.element < 0 || (std::isfinite(cell.value) && !(std::abs(value) <= std::abs(cell.value))))
      cell = {element, value};
    if ((remainder += grid.columns) < width) return;
    remainder -= width;
    if (++column < grid.columns) return;
    column = 0;
    cells = grid.cells.data() + ++row * grid.rows / height * grid.columns;
  });
  return grid;
}

}  // namespace onnxscope
