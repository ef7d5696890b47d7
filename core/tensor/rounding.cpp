#include "core/tensor/rounding.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/quantile.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

// Exporters write -10000, the least float or -Inf.
constexpr float highestMask = -9999;

double bulkMagnitude(std::span<const float> values) {
  constexpr size_t mostSorted = 1 << 16;
  // An odd stride seldom stays within a few channels.
  const size_t stride = (values.size() / mostSorted) | 1;
  std::vector<float> magnitudes;
  for (size_t i = 0; i < values.size(); i += stride) {
    if (std::isfinite(values[i])) magnitudes.push_back(std::abs(values[i]));
  }
  return magnitudes.empty() ? 0 : quantileOf(std::move(magnitudes), 0.99);
}

void profileChannels(const Tensor& exact, int axis, RoundingProfile& profile) {
  const int64_t stride = stridesOf(exact.dims())[axis];
  std::vector<float> largest(exact.dims()[axis]);
  for (const float* value = exact.as<float>().data(); value != exact.as<float>().data() + exact.count();) {
    for (float& channel : largest) {
      for (const float* end = value + stride; value != end; ++value) {
        if (std::isfinite(*value)) channel = std::max(channel, std::abs(*value));
      }
    }
  }
  profile.widestChannel = std::ranges::max(largest);
  // Of two channels it is the narrower, so that the other can stand out.
  const auto middle = largest.begin() + (std::ssize(largest) - 1) / 2;
  std::ranges::nth_element(largest, middle);
  profile.medianChannel = *middle;
}

void fillHistogram(std::span<const float> values, RoundingProfile& profile) {
  const NarrowRange& grid = profile.grid;
  const bool spansGrid = grid.step > 0;
  profile.histogramLow = spansGrid ? std::min(profile.min, grid.low) : profile.min;
  profile.histogramHigh = spansGrid ? std::max(profile.max, grid.high) : profile.max;
  const double width = profile.histogramHigh - profile.histogramLow;
  const double binsPerUnit = width > 0 && std::isfinite(width) ? RoundingProfile::bins / width : 0;
  profile.histogram.assign(RoundingProfile::bins, 0);
  for (const float value : values) {
    if (!std::isfinite(value)) continue;
    const int bin = binsPerUnit > 0 ? static_cast<int>((value - profile.histogramLow) * binsPerUnit) : 0;
    ++profile.histogram[std::clamp(bin, 0, RoundingProfile::bins - 1)];
  }
}

// Least squares for one factor.
struct FactorFit {
  double product = 0;
  double squares = 0;

  void add(double from, double to) {
    product += from * to;
    squares += from * from;
  }
  // A channel that was rounded away shows nothing of its factor.
  double factor() const { return squares > 0 && product != 0 ? product / squares : 1; }
};

// Scales each of `channels` channels, whose elements come in runs of `stride`.
void fitChannels(std::span<float> values, std::span<const float> target, size_t channels, size_t stride) {
  std::vector<FactorFit> fits(channels);
  const auto forEach = [&](auto visit) {
    for (size_t at = 0; at < values.size();) {
      for (FactorFit& fit : fits) {
        for (const size_t end = at + stride; at != end; ++at) visit(fit, at);
      }
    }
  };
  forEach([&](FactorFit& fit, size_t at) { fit.add(values[at], target[at]); });
  forEach([&](const FactorFit& fit, size_t at) { values[at] *= static_cast<float>(fit.factor()); });
}

}  // namespace

std::string roundedText(double value) {
  const bool isPlainlyWhole = std::abs(value) >= 999 && std::abs(value) < 1e6;
  return isPlainlyWhole ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::pair<double, double> limitsOf(ElementType type) {
  const auto symmetric = [](double most) { return std::pair(-most, most); };
  switch (type) {
    case ElementType::Bool: return {0, 1};
    case ElementType::Float16: return symmetric(65504);
    case ElementType::Float8E4M3FN: return symmetric(448);
    case ElementType::Float8E4M3FNUZ: return symmetric(240);
    case ElementType::Float8E5M2:
    case ElementType::Float8E5M2FNUZ: return symmetric(57344);
    case ElementType::Float4E2M1: return symmetric(6);
    default: break;
  }
  if (!isInteger(type)) return symmetric(3.38e38);
  const double levels = std::exp2(bitWidth(type));
  return isSigned(type) ? std::pair(-levels / 2, levels / 2 - 1) : std::pair(0.0, levels - 1);
}

NarrowRange narrowRangeOf(ElementType type, const Tensor& scale, const Tensor& zeroPoint) {
  const auto [least, most] = limitsOf(type);
  NarrowRange grid{.scales = scale.count()};
  for (int64_t i = 0; i < scale.count(); ++i) {
    const double zero = zeroPoint.count() > 0 ? zeroPoint.number(i % zeroPoint.count()) : 0;
    const double step = scale.number(i);
    grid.low = std::min({grid.low, (least - zero) * step, (most - zero) * step});
    grid.high = std::max({grid.high, (least - zero) * step, (most - zero) * step});
    if (isInteger(type)) grid.step = std::max(grid.step, std::abs(step));
  }
  return grid;
}

RoundingProfile profileRounding(const Tensor& exact, const Tensor& rounded, const NarrowRange& grid, int channelAxis) {
  RoundingProfile profile{.grid = grid, .error = signalAndNoise(exact, rounded), .count = exact.count()};
  const std::span<const float> values = exact.as<float>();
  profile.min = INFINITY;
  profile.max = -INFINITY;
  FactorFit gain;
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (value <= highestMask) ++profile.masked;
    if (!std::isfinite(value)) continue;
    const double now = rounded.as<float>()[i];
    const double noise = (value - now) * (value - now);
    profile.min = std::min(profile.min, value);
    profile.max = std::max(profile.max, value);
    gain.add(value, now);
    if (value > highestMask) profile.unmasked = std::max(profile.unmasked, std::abs(value));
    if (value < grid.low - grid.step / 2 || value > grid.high + grid.step / 2) {
      ++profile.outside;
      profile.outsideNoise += noise;
    } else if (now == 0 && value != 0) {
      ++profile.flushed;
      profile.flushedNoise += noise;
    }
  }
  if (profile.min > profile.max) profile.min = profile.max = 0;
  profile.gain = gain.factor();
  profile.bulk = bulkMagnitude(values);
  if (channelAxis >= 0 && exact.count() > 0) profileChannels(exact, channelAxis, profile);
  fillHistogram(values, profile);
  return profile;
}

bool exceeds(const Tensor& values, double magnitude) {
  return std::ranges::any_of(values.as<float>(),
                             [&](float value) { return std::abs(value) > magnitude && std::isfinite(value); });
}

bool resembles(const Tensor& original, const Tensor& rounded) {
  if (signalAndNoise(original, rounded).noiseShare() < 0.01) return true;
  // No positive scale changes a sign. That tells something only where there are many of both signs.
  constexpr int64_t leastOfEachSign = 8;
  int64_t positive = 0;
  int64_t negative = 0;
  int64_t flipped = 0;
  for (int64_t i = 0; i < original.count(); ++i) {
    const float now = rounded.as<float>()[i];
    positive += now > 0;
    negative += now < 0;
    flipped += now * original.as<float>()[i] < 0;
  }
  return std::min(positive, negative) >= leastOfEachSign && flipped * 10 < positive + negative;
}

ScaledWeight scaledLike(const Tensor& original, const Tensor& rounded) {
  constexpr int passes = 7;
  Tensor uniform = original.clone();
  if (uniform.count() == 0) return {uniform};
  fitChannels(uniform.mutableAs<float>(), rounded.as<float>(), 1, uniform.count());
  const auto noiseOf = [&](const Tensor& weight) { return signalAndNoise(weight, rounded).noise; };
  const Dims strides = stridesOf(original.dims());
  Tensor best = uniform;
  // The two axes take turns. Starting with the one that has no factors can leave the fit far off.
  for (int first = 0; first < 2 && original.rank() > 1; ++first) {
    Tensor weight = uniform.clone();
    for (int pass = first; pass < first + passes; ++pass)
      fitChannels(weight.mutableAs<float>(), rounded.as<float>(), weight.dims()[pass % 2], strides[pass % 2]);
    if (noiseOf(weight) < noiseOf(best)) best = weight;
  }
  return {.weight = best, .isUniform = noiseOf(uniform) < 2 * noiseOf(best)};
}

Result<Tensor> unpackedRows(const Tensor& bytes, ElementType type, int64_t rows, int64_t columns) {
  const int bits = bitWidth(type);
  const int64_t rowBytes = rows > 0 ? std::ssize(bytes.bytes()) / rows : 0;
  if (rowBytes * 8 < columns * bits) return fail("a packed weight is shorter than its node says");
  Result<Tensor> tensor = Tensor::allocate(type, {rows, columns});
  if (!tensor) return tensor;
  uint8_t* out = tensor->mutableAs<uint8_t>().data();
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* packed = reinterpret_cast<const uint8_t*>(bytes.bytes().data()) + row * rowBytes;
    for (int64_t bit = 0; bit < columns * bits; bit += bits)
      *out++ = (packed[bit / 8] >> (bit % 8)) & ((1 << bits) - 1);
  }
  return tensor;
}

}  // namespace onnxscope
