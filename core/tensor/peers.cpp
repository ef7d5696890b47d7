#include "core/tensor/peers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/tensor/transpose.h"
#include "core/tensor/wide_loops.h"

namespace onnxscope {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
// An element may be this many times as far off as the worst of those that agree,
constexpr double noiseMargin = 16;
// and always by the tolerance of this share of its peers' size.
constexpr double leastShare = 0.01;
// Functions such as Erf and Sigmoid are accurate to a distance, however small their result. This scale allows for it.
constexpr double tailScale = 5e-3;
// An error past this share of the peers' size is never taken for the rounding of larger elements elsewhere.
constexpr double grossError = 0.01;
constexpr double leastMask = 512;
// The last bit of a float32 just below 1, halved.
constexpr double grain = 0x1p-25;

// Something for each power of two that a double can have.
template <class T>
class ByExponent {
 public:
  T& operator[](double size) { return entries[std::clamp(std::ilogb(size), -bias, bias) + bias]; }

  static constexpr int bias = 150;
  std::array<T, 2 * bias + 1> entries{};
};

// Of sizes above 0.
struct SizeRange {
  double low = unbounded;
  double high = 0;
  double sum = 0;
  int64_t count = 0;

  void add(const SizeRange& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    sum += other.sum;
    count += other.count;
  }
  void add(double size) {
    if (size > 0) add({.low = size, .high = size, .sum = size, .count = 1});
  }
  double mean() const { return count == 0 ? 0 : std::min(sum / static_cast<double>(count), high); }
  bool varies() const { return high > low * 1.0625; }
};

// The sizes of the elements of both tensors, with 0 for those that tell nothing of the scale.
template <class Real>
struct ElementSizes {
  const Real* expected;
  const Real* actual;
  int64_t length;
  Real maskLevel = std::numeric_limits<Real>::infinity();

  int64_t count() const { return length; }
  Real operator[](int64_t index) const {
    const Real size = larger(std::abs(expected[index]), std::abs(actual[index]));
    return size < maskLevel ? size : 0;
  }
};

// Masked elements are the largest, and all but equal: -1e9, or -10000 plus a score.
template <class Real>
double maskLevelOf(const ElementSizes<Real>& sizes) {
  ByExponent<SizeRange> ranges;
  for (int64_t i = 0; i < sizes.count(); ++i)
    if (const double size = sizes[i]; size >= leastMask) ranges[size].add(size);
  double level = unbounded;
  for (auto range = ranges.entries.rbegin(); range != ranges.entries.rend() && !range->varies(); ++range)
    level = std::min(level, range->low);
  return level;
}

// The upper quartile of evenly spread elements; 0 if none has a size.
template <class Real>
double typicalOf(const ElementSizes<Real>& sizes) {
  constexpr int64_t wanted = 4096;
  int64_t step = sizes.count() / wanted + 1;
  // A step that shares no factor with the count reaches every element, and every column alike.
  while (std::gcd(step, sizes.count()) != 1) ++step;
  std::vector<double> sample;
  for (int64_t i = 0; i < sizes.count() && std::ssize(sample) < wanted; ++i)
    if (const double size = sizes[i * step % sizes.count()]; size > 0) sample.push_back(size);
  if (sample.empty()) return 0;
  const auto quartile = sample.begin() + std::ssize(sample) * 3 / 4;
  std::ranges::nth_element(sample, quartile);
  return *quartile;
}

// The sizes along one axis: a range for each slice across it.
struct AxisSizes {
  int64_t stride = 1;
  std::vector<SizeRange> slices;
};

// What one pass over the elements shows. A comparison of two runs spends most of its time here, so the loops over a
// row are vectorised.
template <class Real>
class Survey {
 public:
  Survey(ElementSizes<Real> sizes, const Dims& dims, double tolerance) {
    const Dims strides = stridesOf(dims);
    for (size_t axis = 0; axis < dims.size(); ++axis)
      if (dims[axis] != 1 && dims[axis] != sizes.count())
        axes.push_back({strides[axis], std::vector<SizeRange>(dims[axis])});
    const int64_t width = axes.empty() ? sizes.count() : std::ssize(axes.back().slices);
    for (int64_t column = 0; column < width; column += stripWidth)
      addStrip(sizes, column, std::min(stripWidth, width - column), width, static_cast<Real>(tolerance));
  }

  std::vector<AxisSizes> axes;  // None for a single row. The last is that of the columns.
  SizeRange whole;
  // The most rounding that is evident: the largest error among the elements that agree by their own size alone.
  double noise = 0;

 private:
  static constexpr int64_t stripWidth = 1024;
  static constexpr Real infinity = std::numeric_limits<Real>::infinity();

  // Some neighbouring columns, in all rows.
  WIDE_LOOPS void addStrip(ElementSizes<Real> sizes, int64_t column, int64_t columns, int64_t width, Real tolerance) {
    std::vector<Real> columnLows(columns, infinity);
    std::vector<Real> columnHighs(columns);
    std::vector<double> columnSums(columns);
    std::vector<int32_t> columnCounts(columns);
    for (int64_t first = column; first < sizes.count(); first += width) {
      Real low = infinity;
      Real high = 0;
      Real sum = 0;
      Real largestGap = 0;
      int32_t count = 0;
#pragma omp simd reduction(min : low) reduction(max : high, largestGap) reduction(+ : sum, count)
      for (int64_t i = 0; i < columns; ++i) {
        const Real size = sizes[first + i];
        const Real gap = std::abs(sizes.expected[first + i] - sizes.actual[first + i]);
        const Real roundingGap = gap <= tolerance * size ? gap : 0;
        const Real sizeIfAny = size > 0 ? size : std::numeric_limits<Real>::infinity();
        const int32_t counts = size > 0 ? 1 : 0;
        largestGap = larger(largestGap, roundingGap);
        low = smaller(low, sizeIfAny);
        high = larger(high, size);
        sum += size;
        count += counts;
        columnLows[i] = smaller(columnLows[i], sizeIfAny);
        columnHighs[i] = larger(columnHighs[i], size);
        columnSums[i] += size;
        columnCounts[i] += counts;
      }
      const SizeRange row{low, high, sum, count};
      noise = std::max<double>(noise, largestGap);
      whole.add(row);
      for (size_t axis = 0; axis + 1 < axes.size(); ++axis)
        axes[axis].slices[first / axes[axis].stride % std::ssize(axes[axis].slices)].add(row);
    }
    for (int64_t i = 0; !axes.empty() && i < columns; ++i)
      axes.back().slices[column + i] = {columnLows[i], columnHighs[i], columnSums[i], columnCounts[i]};
  }
};

struct PeerGroup {
  double size = 0;
  bool varies = false;  // One value, however often it is repeated, may be small by chance.
};

PeerGroup groupOf(const SizeRange& range) { return {.size = 1.5 * range.mean(), .varies = range.varies()}; }

// Of many slices some are small by chance, but only about one in n is n times as small as the rest. So a slice's size
// is divided by the share of slices that are as small, which leaves only those that truly stand apart.
void discountChance(std::vector<PeerGroup>& slices, double typical) {
  ByExponent<int64_t> asSmall;
  for (const PeerGroup& slice : slices)
    if (slice.size > 0) ++asSmall[slice.size];
  std::partial_sum(asSmall.entries.begin(), asSmall.entries.end(), asSmall.entries.begin());
  for (PeerGroup& slice : slices) {
    if (slice.size == 0 || slice.size >= typical) continue;
    const double share = static_cast<double>(asSmall[2 * slice.size]) / static_cast<double>(asSmall.entries.back());
    slice.size = std::min(slice.size / share, typical);
  }
}

// Small values that are left over from terms near 1 are multiples of those terms' last bit, which is then their
// precision. ONNX Runtime's Sigmoid is such a function. 0 for values that have all their bits.
double grainOf(const Tensor& tensor) {
  int64_t majority = 0;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const double grains = std::abs(floatAt(tensor, i)) / grain;
    if (grains > 0 && grains < 0x1p15) majority += grains == std::floor(grains) ? 1 : -1;
  }
  return majority > 0 ? grain : 0;
}

// A single row has no columns to go by, but that of one detection shows what it is: nothing is far below 0, and
// only a box in pixels and perhaps a class lie above 1. Gives the places of its scores.
template <class Real>
std::vector<int64_t> scoresBesideBox(const ElementSizes<Real>& sizes, double largest) {
  constexpr double leastPixels = 16;
  constexpr double mostOverhang = 0.05;
  constexpr int64_t leastLength = 5;
  constexpr int64_t leastLarge = 2;
  constexpr int64_t mostLarge = 6;
  if (largest < leastPixels || sizes.count() < leastLength) return {};
  std::vector<int64_t> scores;
  int64_t large = 0;
  for (int64_t i = 0; i < sizes.count(); ++i) {
    if (sizes[i] > 1) ++large;
    if (large > mostLarge || sizes.expected[i] < -mostOverhang * largest) return {};
    // A corner at the edge of the picture is small too. The opposite corner follows two places later.
    const bool mayBeCorner = i + 2 < sizes.count() && sizes[i + 2] > 1;
    if (sizes[i] > 0 && sizes[i] <= 1 && sizes.expected[i] >= 0 && !mayBeCorner) scores.push_back(i);
  }
  return large >= leastLarge ? scores : std::vector<int64_t>();
}

}  // namespace

template <class Real>
PeerScales<Real>::PeerScales(const Tensor& expected, const Tensor& actual, double tolerance) {
  ElementSizes<Real> sizes{expected.as<Real>().data(), actual.as<Real>().data(), expected.count()};
  Survey survey(sizes, expected.dims(), tolerance);
  if (survey.whole.high >= leastMask) sizes.maskLevel = static_cast<Real>(maskLevelOf(sizes));
  if (std::isfinite(sizes.maskLevel)) survey = Survey(sizes, expected.dims(), tolerance);
  typical_ = survey.whole.count > 0 ? typicalOf(sizes) : 0;
  if (tolerance == 0 || typical_ == 0) return;

  const double noise =
      survey.noise >= grain ? survey.noise : std::max({survey.noise, grainOf(expected), grainOf(actual)});
  const double noiseScale = noiseMargin * noise / tolerance;
  const auto grossScaleOf = [&](const PeerGroup& peers) { return peers.size * std::max(grossError / tolerance, 1.0); };
  const auto scaleOf = [&](const PeerGroup& peers) {
    const double widest = std::max(peers.size, typical_);
    const double least = leastShare * (peers.varies ? std::min(peers.size, typical_) : typical_);
    const double most = std::max(peers.varies ? std::min(widest, grossScaleOf(peers)) : widest, tailScale);
    return saturated<Real>(std::clamp(noiseScale, least, most));
  };

  for (const AxisSizes& axis : survey.axes) {
    std::vector<PeerGroup> slices;
    std::ranges::transform(axis.slices, std::back_inserter(slices), groupOf);
    discountChance(slices, typical_);
    Axis& added = outerAxes_.emplace_back(Axis{.stride = axis.stride});
    std::ranges::transform(slices, std::back_inserter(added.scales), scaleOf);
  }
  if (!outerAxes_.empty()) {
    columns_ = std::move(outerAxes_.back().scales);
    outerAxes_.pop_back();
    return;
  }

  // In any other single row, nothing tells a small element from one that cancelled.
  whole_ = scaleOf({.size = groupOf(survey.whole).size});
  const std::vector<int64_t> scores = scoresBesideBox(sizes, survey.whole.high);
  SizeRange ofScores;
  for (const int64_t index : scores) ofScores.add(sizes[index]);
  const Real scoreScale = std::min(whole_, saturated<Real>(std::max(grossScaleOf(groupOf(ofScores)), tailScale)));
  if (!scores.empty()) columns_.assign(sizes.count(), whole_);
  for (const int64_t index : scores) columns_[index] = scoreScale;
}

template <class Real>
void PeerScales<Real>::read(int64_t first, std::span<Real> scales) const {
  if (columns_.empty()) {
    std::ranges::fill(scales, whole_);
    return;
  }
  while (!scales.empty()) {
    Real ofRow = std::numeric_limits<Real>::infinity();
    for (const Axis& axis : outerAxes_)
      ofRow = std::min(ofRow, axis.scales[first / axis.stride % std::ssize(axis.scales)]);
    const int64_t column = first % std::ssize(columns_);
    const int64_t count = std::min(std::ssize(scales), std::ssize(columns_) - column);
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) scales[i] = smaller(ofRow, columns_[column + i]);
    first += count;
    scales = scales.subspan(count);
  }
}

template class PeerScales<float>;
template class PeerScales<double>;

}  // namespace onnxscope
