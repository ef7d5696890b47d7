#include "core/tensor/difference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/tensor/peers.h"
#include "core/tensor/statistics.h"
#include "core/tensor/transpose.h"
#include "core/tensor/wide_loops.h"

namespace onnxscope {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool sameElement(const Tensor& a, const Tensor& b, int64_t index) {
  if (a.type() == ElementType::String) return a.as<std::string>()[index] == b.as<std::string>()[index];
  if (a.type() != b.type()) return a.integer(index) == b.integer(index);
  const size_t width = elementBytes(a.type());
  return std::memcmp(a.bytes().data() + index * width, b.bytes().data() + index * width, width) == 0;
}

bool areComparable(ElementType a, ElementType b) {
  return a == b || (isFloating(a) && isFloating(b)) || (isInteger(a) && isInteger(b));
}

// What agrees is measured against the whole tensor, so that rounding gives the same figure wherever it falls.
double relativeError(double gap, double size, double peerScale, double typical, double tolerance) {
  const double amongPeers = gap / (size + peerScale);
  return amongPeers > tolerance ? amongPeers : gap / (size + std::max(peerScale, typical));
}

// Adds up the elements that are not equal.
class ErrorTally {
 public:
  explicit ErrorTally(Difference& result) : result_(result) {}

  // The gap is infinite where only one side is NaN or Inf.
  void add(int64_t index, double gap, double relative) {
    if (std::isfinite(gap)) result_.worstAbsolute = std::max(result_.worstAbsolute, gap);
    if (relative > result_.tolerance) ++result_.beyond;
    if (std::pair(relative, gap) <= std::pair(result_.worstRelative, worstGap_)) return;
    result_.worstRelative = relative;
    worstGap_ = gap;
    worst_ = index;
  }

  void nameWorst(const Tensor& expected, const Tensor& actual) {
    if (worst_ < 0) return;
    result_.worstIndex = positionOf(worst_, expected.dims());
    result_.expected = expected.text(worst_);
    result_.actual = actual.text(worst_);
  }

 private:
  Difference& result_;
  int64_t worst_ = -1;
  double worstGap_ = 0;
};

double gapBetween(double a, double b) { return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : infinity; }

void compareExactly(const Tensor& expected, const Tensor& actual, ErrorTally& tally) {
  const bool numeric = expected.type() != ElementType::String && !isComplex(expected.type());
  for (int64_t i = 0; i < expected.count(); ++i)
    if (!sameElement(expected, actual, i))
      tally.add(i, numeric ? gapBetween(expected.number(i), actual.number(i)) : 0, infinity);
}

// False if the elements all agree, and none is the worst so far. That holds for nearly every block of two right
// results, and is far quicker to see than each element's error.
template <class Real>
WIDE_LOOPS bool mayChangeResult(const Real* expected, const Real* actual, std::span<const Real> scales, Real leastScale,
                                Real typical, const Difference& sofar) {
  constexpr double allowForRounding = 0.999;
  const auto absolute = saturated<Real>(sofar.worstAbsolute * allowForRounding);
  const auto relative = saturated<Real>(sofar.worstRelative * allowForRounding);
  const auto tolerance = saturated<Real>(sofar.tolerance * allowForRounding);
  int32_t notable = 0;
#pragma omp simd reduction(| : notable)
  for (size_t i = 0; i < scales.size(); ++i) {
    const Real size = std::abs(expected[i]);
    const Real scale = larger(scales[i], leastScale);
    const Real ofTolerance = tolerance * size + tolerance * scale;
    const Real ofWorst = relative * size + relative * larger(scale, typical);
    const Real harmless = smaller(smaller(ofTolerance, ofWorst), absolute);
    notable |= std::abs(expected[i] - actual[i]) <= harmless ? 0 : 1;
  }
  return notable != 0;
}

template <class Real>
void compareAs(const Tensor& ofExpected, const Tensor& ofActual, double leastScale, ErrorTally& tally,
               Difference& result) {
  const auto widened = [](const Tensor& tensor) {
    if (tensor.type() == elementTypeOf<Real>) return tensor;
    return orThrow(tensor.cast(elementTypeOf<Real>));
  };
  const Tensor wideExpected = widened(ofExpected);
  const Tensor wideActual = widened(ofActual);
  const PeerScales<Real> peers(wideExpected, wideActual, result.tolerance);
  std::array<Real, 256> buffer;
  for (int64_t first = 0; first < result.count; first += std::ssize(buffer)) {
    const std::span scales = std::span(buffer).first(std::min(std::ssize(buffer), result.count - first));
    peers.read(first, scales);
    const Real* expected = &wideExpected.as<Real>()[first];
    const Real* actual = &wideActual.as<Real>()[first];
    if (!mayChangeResult<Real>(expected, actual, scales, saturated<Real>(leastScale), saturated<Real>(peers.typical()),
                               result))
      continue;
    for (int64_t i = 0; i < std::ssize(scales); ++i) {
      const double a = expected[i];
      const double b = actual[i];
      const bool areNan = std::isnan(a) && std::isnan(b);
      if (areNan) ++result.nanInBoth;
      if (areNan || a == b) continue;
      const double gap = gapBetween(a, b);
      const double scale = std::max<double>(scales[i], leastScale);
      tally.add(first + i, gap,
                std::isfinite(gap) ? relativeError(gap, std::abs(a), scale, peers.typical(), result.tolerance) : gap);
    }
  }
}

void compareElements(const Tensor& expected, const Tensor& actual, double leastScale, Difference& result) {
  ErrorTally tally(result);
  if (!isFloating(expected.type())) {
    compareExactly(expected, actual, tally);
  } else if (expected.type() == ElementType::Float64 || actual.type() == ElementType::Float64) {
    compareAs<double>(expected, actual, leastScale, tally, result);
  } else {
    compareAs<float>(expected, actual, leastScale, tally, result);
  }
  tally.nameWorst(expected, actual);
}

Difference compareTensors(const Tensor& expected, const Tensor& actual, std::optional<double> tolerance,
                          double leastScale) {
  Difference result{.tolerance = tolerance.value_or(std::max(toleranceOf(expected.type()), toleranceOf(actual.type()))),
                    .count = expected.count()};
  if (!areComparable(expected.type(), actual.type())) {
    result.mismatch = fmt::format("the type is {} instead of {}", typeName(actual.type()), typeName(expected.type()));
  } else if (expected.dims() != actual.dims()) {
    result.mismatch = fmt::format("the shape is {} instead of {}", dimsText(actual.dims()), dimsText(expected.dims()));
  } else if (expected.count() > 0 && expected != actual) {
    compareElements(expected, actual, leastScale, result);
  } else if (!allFinite(expected)) {
    result.nanInBoth = statisticsOf(expected).nans;
  }
  return result;
}

}  // namespace

double toleranceOf(ElementType type) {
  switch (type) {
    case ElementType::Float64: return 1e-7;
    case ElementType::Float32: return 2e-4;
    case ElementType::Float16: return 1e-2;
    case ElementType::BFloat16: return 5e-2;
    default: return isFloating(type) ? 0.15 : 0;
  }
}

std::string Difference::text() const {
  if (!mismatch.empty()) return mismatch;
  if (isAllNan()) return "NaN throughout, on both sides";
  if (beyond == 0) {
    const std::string closeness = worstRelative == 0 ? "identical" : fmt::format("equal within {:.2g}", worstAbsolute);
    if (nanInBoth == 0) return count == 0 ? "empty on both sides" : closeness;
    return fmt::format("NaN on both sides in {} of {}, and otherwise {}", nanInBoth, counted(count, "element"),
                       closeness);
  }
  if (count == 1) return fmt::format("{} instead of {}", actual, expected);
  return fmt::format("{} of {} {} at {}: {} instead of {}", beyond, counted(count, "element"),
                     beyond == 1 ? "differs," : "differ, the most", dimsText(worstIndex), actual, expected);
}

Difference differenceBetween(const Datum& expected, const Datum& actual, std::optional<double> tolerance,
                             double leastScale) {
  if (expected.kind != actual.kind || expected.items.size() != actual.items.size()) {
    return {.mismatch = fmt::format("it is {} instead of {}", datumText(actual), datumText(expected))};
  }
  if (expected.isTensor()) return compareTensors(expected.tensor, actual.tensor, tolerance, leastScale);
  Difference worst;
  int64_t count = 0;
  int64_t nanInBoth = 0;
  for (size_t i = 0; i < expected.items.size() && worst.agrees(); ++i) {
    Difference item = differenceBetween(expected.items[i], actual.items[i], tolerance, leastScale);
    count += item.count;
    nanInBoth += item.nanInBoth;
    if (!item.agrees() || item.worstRelative > worst.worstRelative) worst = std::move(item);
  }
  if (!worst.agrees()) return worst;
  worst.count = count;
  worst.nanInBoth = nanInBoth;
  return worst;
}

}  // namespace onnxscope
