#include "core/tensor/difference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/text.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double numberAt(const Tensor& tensor, int64_t index) {
  return tensor.type() == ElementType::Float32 ? tensor.as<float>()[index] : tensor.number(index);
}

// A high percentile of the magnitudes that are neither 0 nor a mask's stand-in for infinity. Rounding errors are of
// the size of the terms that were summed, however small the sum.
double typicalSize(const Tensor& tensor) {
  constexpr int64_t samples = 4096;
  const double masked = tensor.type() == ElementType::Float16 ? 6e4 : 1e30;
  const int64_t stride = (tensor.count() / samples) | 1;
  std::vector<double> sizes;
  for (int64_t i = 0; i < tensor.count(); i += stride) {
    const double size = std::abs(numberAt(tensor, i));
    if (size > 0 && size < masked) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto percentile = sizes.begin() + std::ssize(sizes) * 3 / 4;
  std::ranges::nth_element(sizes, percentile);
  return *percentile;
}

bool sameElement(const Tensor& a, const Tensor& b, int64_t index) {
  if (a.type() == ElementType::String) return a.as<std::string>()[index] == b.as<std::string>()[index];
  if (a.type() != b.type()) return a.integer(index) == b.integer(index);
  const size_t width = elementBytes(a.type());
  return std::memcmp(a.bytes().data() + index * width, b.bytes().data() + index * width, width) == 0;
}

bool areComparable(ElementType a, ElementType b) {
  return a == b || (isFloating(a) && isFloating(b)) || (isInteger(a) && isInteger(b));
}

void compareElements(const Tensor& expected, const Tensor& actual, Difference& result) {
  const bool exact = !isFloating(expected.type());
  const bool numeric = expected.type() != ElementType::String && !isComplex(expected.type());
  const double typical = exact ? 0 : std::max(typicalSize(expected), 1e-3);
  int64_t worst = -1;
  double worstGap = 0;
  for (int64_t i = 0; i < result.count; ++i) {
    if (exact && sameElement(expected, actual, i)) continue;
    const double a = numeric ? numberAt(expected, i) : 0;
    const double b = numeric ? numberAt(actual, i) : 0;
    if (!exact && (a == b || (std::isnan(a) && std::isnan(b)))) continue;
    const bool finite = std::isfinite(a) && std::isfinite(b);
    const double gap = finite ? std::abs(a - b) : infinity;
    const double relative = exact || !finite ? infinity : gap / (std::abs(a) + typical);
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

Difference compareTensors(const Tensor& expected, const Tensor& actual, std::optional<double> tolerance) {
  Difference result{.tolerance = tolerance.value_or(std::max(toleranceOf(expected.type()), toleranceOf(actual.type()))),
                    .count = expected.count()};
  if (!areComparable(expected.type(), actual.type())) {
    result.mismatch = fmt::format("the type is {} instead of {}", typeName(actual.type()), typeName(expected.type()));
  } else if (expected.dims() != actual.dims()) {
    result.mismatch = fmt::format("the shape is {} instead of {}", dimsText(actual.dims()), dimsText(expected.dims()));
  } else if (expected != actual) {
    compareElements(expected, actual, result);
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
  if (worstRelative == 0) return "identical";
  if (beyond == 0) return fmt::format("equal within {:.2g}", worstAbsolute);
  if (count == 1) return fmt::format("{} instead of {}", actual, expected);
  return fmt::format("{} of {} {} at {}: {} instead of {}", beyond, counted(count, "element"),
                     beyond == 1 ? "differs," : "differ, the most", dimsText(worstIndex), actual, expected);
}

Difference differenceBetween(const Datum& expected, const Datum& actual, std::optional<double> tolerance) {
  if (expected.kind != actual.kind || expected.items.size() != actual.items.size()) {
    return {.mismatch = fmt::format("it is {} instead of {}", datumText(actual), datumText(expected))};
  }
  if (expected.isTensor()) return compareTensors(expected.tensor, actual.tensor, tolerance);
  Difference worst;
  for (size_t i = 0; i < expected.items.size() && worst.agrees(); ++i) {
    Difference item = differenceBetween(expected.items[i], actual.items[i], tolerance);
    if (!item.agrees() || item.worstRelative > worst.worstRelative) worst = std::move(item);
  }
  return worst;
}

}  // namespace onnxscope
