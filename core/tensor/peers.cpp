#include "core/tensor/peers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/tensor/transpose.h"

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

  void add(double size) {
    if (size == 0) return;
    low = std::min(low, size);
    high = std::max(high, size);
    sum += size;
    ++count;
  }
  double mean() const { return count == 0 ? 0 : std::min(sum / static_cast<double>(count), high); }
  bool varies() const { return high > low * 1.0625; }
};

// The sizes of the elements of both tensors, with 0 for those that tell nothing of the scale.
class ElementSizes {
 public:
  ElementSizes(const Tensor& expected, const Tensor& actual) : expected_(expected), actual_(actual) {
    maskLevel_ = findMaskLevel();
  }

  int64_t count() const { return expected_.count(); }
  double operator[](int64_t index) const {
    const double size = std::max(std::abs(floatAt(expected_, index)), std::abs(floatAt(actual_, index)));
    return size < maskLevel_ ? size : 0;
  }

 private:
  // Masked elements are the largest, and all but equal: -1e9, or -10000 plus a score.
  double findMaskLevel() const {
    constexpr double leastMask = 512;
    ByExponent<SizeRange> ranges;
    for (int64_t i = 0; i < count(); ++i)
      if (const double size = (*this)[i]; size >= leastMask) ranges[size].add(size);
    double level = unbounded;
    for (auto range = ranges.entries.rbegin(); range != ranges.entries.rend() && !range->varies(); ++range)
      level = std::min(level, range->low);
    return level;
  }

  const Tensor& expected_;
  const Tensor& actual_;
  double maskLevel_ = unbounded;
};

// The upper quartile of evenly spread elements; 0 if none has a size.
double typicalOf(const ElementSizes& sizes) {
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

struct PeerGroup {
  double size = 0;
  bool varies = false;  // One value, however often it is repeated, may be small by chance.
};

// A group for each position along an axis.
std::vector<PeerGroup> slicesOf(const ElementSizes& sizes, int64_t length, int64_t stride) {
  std::vector<SizeRange> ranges(length);
  for (int64_t i = 0; i < sizes.count();)
    for (SizeRange& range : ranges)
      for (const int64_t end = i + stride; i < end; ++i) range.add(sizes[i]);
  std::vector<PeerGroup> slices;
  for (const SizeRange& range : ranges) slices.push_back({.size = 1.5 * range.mean(), .varies = range.varies()});
  return slices;
}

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
  constexpr double grain = 0x1p-25;
  int64_t majority = 0;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const double grains = std::abs(floatAt(tensor, i)) / grain;
    if (grains > 0 && grains < 0x1p15) majority += grains == std::floor(grains) ? 1 : -1;
  }
  return majority > 0 ? grain : 0;
}

// The most rounding that is evident: the largest error among the elements that agree by their own size alone.
double noiseOf(const Tensor& expected, const Tensor& actual, const ElementSizes& sizes, double tolerance) {
  double noise = std::max(grainOf(expected), grainOf(actual));
  for (int64_t i = 0; i < sizes.count(); ++i) {
    const double gap = std::abs(floatAt(expected, i) - floatAt(actual, i));
    if (gap > noise && gap <= tolerance * sizes[i]) noise = gap;
  }
  return noise;
}

}  // namespace

PeerScales::PeerScales(const Tensor& expected, const Tensor& actual, double tolerance) {
  const ElementSizes sizes(expected, actual);
  typical_ = typicalOf(sizes);
  if (tolerance == 0 || typical_ == 0) return;
  const double noiseScale = noiseMargin * noiseOf(expected, actual, sizes, tolerance) / tolerance;
  const auto scaleOf = [&](const PeerGroup& peers) {
    const double widest = std::max(peers.size, typical_);
    if (!peers.varies) return std::clamp(noiseScale, leastShare * typical_, std::max(widest, tailScale));
    const double gross = peers.size * std::max(grossError / tolerance, 1.0);
    return std::clamp(noiseScale, leastShare * std::min(peers.size, typical_),
                      std::max(std::min(widest, gross), tailScale));
  };

  const Dims& dims = expected.dims();
  const Dims strides = stridesOf(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1 || dims[axis] == sizes.count()) continue;
    std::vector<PeerGroup> slices = slicesOf(sizes, dims[axis], strides[axis]);
    discountChance(slices, typical_);
    Axis& added = axes_.emplace_back(Axis{.stride = strides[axis]});
    for (const PeerGroup& slice : slices) added.scales.push_back(scaleOf(slice));
  }
  // In a vector, nothing tells a small element from one that cancelled.
  if (axes_.empty()) whole_ = scaleOf({.size = slicesOf(sizes, 1, sizes.count()).front().size});
}

double PeerScales::at(int64_t index) const {
  double scale = axes_.empty() ? whole_ : unbounded;
  for (const Axis& axis : axes_) scale = std::min(scale, axis.scales[index / axis.stride % std::ssize(axis.scales)]);
  return scale;
}

}  // namespace onnxscope
