#include "core/tensor/difference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/text.h"
#include "core/tensor/peers.h"
#include "core/tensor/statistics.h"
#include "core/tensor/transpose.h"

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

void compareElements(const Tensor& expected, const Tensor& actual, double leastScale, Difference& result) {
  const bool exact = !isFloating(expected.type());
  const bool numeric = expected.type() != ElementType::String && !isComplex(expected.type());
  const auto peers = exact ? std::nullopt : std::optional(PeerScales(expected, actual, result.tolerance));
  int64_t worst = -1;
  double worstGap = 0;
  for (int64_t i = 0; i < result.count; ++i) {
    if (exact && sameElement(expected, actual, i)) continue;
    const double a = numeric ? floatAt(expected, i) : 0;
    const double b = numeric ? floatAt(actual, i) : 0;
    if (std::isnan(a) && std::isnan(b)) ++result.nanInBoth;
    if (!exact && (a == b || (std::isnan(a) && std::isnan(b)))) continue;
    const bool finite = std::isfinite(a) && std::isfinite(b);
    const double gap = finite ? std::abs(a - b) : infinity;
    const double relative = exact || !finite ? infinity
                                             : relativeError(gap, std::abs(a), std::max(peers->at(i), leastScale),
                                                             peers->typical(), result.tolerance);
    if (finite) result.worstAbsolute = std::max(result.worstAbsolute, gap);
    if (relative > result.tolerance) ++result.beyond;
    if (std::pair(relative, gap) <= std::pair(result.worstRelative, worstGap)) continue;
    result.worstRelative = relative;
    worstGap = gap;
    worst = i;
  }
  if (worst < 0) return;
  result.worstIndex = positionOf(worst, expected.dims());
  result.expected = expected.text(worst);
  result.actual = actual.text(worst);
}

Difference compareTensors(const Tensor& expected, const Tensor& actual, std::optional<double> tolerance,
                          double leastScale) {
  Difference result{.tolerance = tolerance.value_or(std::max(toleranceOf(expected.type()), toleranceOf(actual.type()))),
                    .count = expected.count()};
  if (!areComparable(expected.type(), actual.type())) {
    result.mismatch = fmt::format("the type is {} instead of {}", typeName(actual.type()), typeName(expected.type()));
  } else if (expected.dims() != actual.dims()) {
    result.mismatch = fmt::format("the shape is {} instead of {}", dimsText(actual.dims()), dimsText(expected.dims()));
  } else if (expected != actual) {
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
