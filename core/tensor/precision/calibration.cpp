#include "core/tensor/precision/calibration.h"

#include <Eigen/Core>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/tensor/precision/value_range.h"

namespace onnxscope {
namespace {

// A bin is the sign, the exponent and five bits of the mantissa.
constexpr int bitsWithinBin = 18;

struct ClippingChoice {
  float limit = 0;
  double error = 0;
};

// For one sign. Each bin is its magnitude and its count.
std::vector<ClippingChoice> clippingChoices(float largest, const std::vector<std::pair<float, double>>& bins) {
  // Other inputs will have outliers that the samples lack, and large activations tend to be the telling ones.
  constexpr double weightOfClipping = 8;
  std::vector<ClippingChoice> choices{{.limit = largest}};
  for (int step = 1; largest > 0 && step <= 24; ++step) {
    ClippingChoice choice{.limit = largest * std::exp2(static_cast<float>(-step) / 8)};
    for (const auto& [magnitude, count] : bins)
      if (magnitude > choice.limit) choice.error += weightOfClipping * count * std::pow(magnitude - choice.limit, 2);
    choices.push_back(choice);
  }
  return choices;
}

Channels dividedSums(const std::vector<double>& sums, double count) {
  Channels means;
  for (const double sum : sums) means.push_back(static_cast<float>(sum / count));
  return means;
}

}  // namespace

void ChannelStatistics::add(const Tensor& tensor, int axis) {
  using Floats = Eigen::Map<const Eigen::ArrayXf>;
  if (axis < 0) axis += tensor.rank();
  if (tensor.type() != ElementType::Float32 || axis < 0 || axis >= tensor.rank() || tensor.count() == 0) return;
  const float* data = tensor.as<float>().data();
  const int64_t width = tensor.dims()[axis];
  if (!std::isfinite(Floats(data, tensor.count()).square().sum())) return;
  if (least_.empty()) {
    least_ = most_ = Channels(width);
    sums_ = squares_ = std::vector<double>(width);
  }
  if (std::ssize(least_) != width) return;

  int64_t inner = 1;
  for (int later = axis + 1; later < tensor.rank(); ++later) inner *= tensor.dims()[later];
  count_ += static_cast<double>(tensor.count()) / static_cast<double>(width);
  if (inner == 1) {
    Eigen::Map<Eigen::ArrayXf> least(least_.data(), width);
    Eigen::Map<Eigen::ArrayXf> most(most_.data(), width);
    for (int64_t first = 0; first < tensor.count(); first += width) {
      const Floats row(data + first, width);
      least = least.min(row);
      most = most.max(row);
      Eigen::Map<Eigen::ArrayXd>(sums_.data(), width) += row.cast<double>();
      Eigen::Map<Eigen::ArrayXd>(squares_.data(), width) += row.square().cast<double>();
    }
    return;
  }
  for (int64_t index = 0; index < tensor.count() / inner; ++index) {
    const Floats plane(data + index * inner, inner);
    const int64_t channel = index % width;
    least_[channel] = std::min(least_[channel], plane.minCoeff());
    most_[channel] = std::max(most_[channel], plane.maxCoeff());
    sums_[channel] += plane.sum();
    squares_[channel] += plane.square().sum();
    squaredSteps_ += (plane.tail(inner - 1) - plane.head(inner - 1)).square().sum();
  }
}

Channels ChannelStatistics::means() const { return dividedSums(sums_, count_); }
Channels ChannelStatistics::meanSquares() const { return dividedSums(squares_, count_); }

float ChannelStatistics::neighbourCorrelation() const {
  double spread = 0;
  for (size_t i = 0; i < channels(); ++i) spread += squares_[i] - sums_[i] * sums_[i] / count_;
  if (spread <= 0 || squaredSteps_ == 0) return 0;
  return static_cast<float>(std::clamp(1 - squaredSteps_ / (2 * spread), 0.0, 1.0));
}

void LogHistogram::add(const Tensor& tensor) {
  if (tensor.type() != ElementType::Float32) return;
  ValueRange range{.least = least_, .most = most_};
  range.add(tensor);
  least_ = range.least;
  most_ = range.most;
  counts_.resize(size_t{1} << (32 - bitsWithinBin));
  for (const uint32_t bits : tensor.as<uint32_t>()) ++counts_[bits >> bitsWithinBin];
}

ByteScale LogHistogram::bestScale() const {
  std::vector<std::pair<float, double>> negative;
  std::vector<std::pair<float, double>> positive;
  double rounded = 0;  // Zeros are exact.
  for (uint32_t bin = 0; bin < counts_.size(); ++bin) {
    const auto centre = std::bit_cast<float>(bin << bitsWithinBin | 1U << (bitsWithinBin - 1));
    if (counts_[bin] == 0 || !std::isnormal(centre)) continue;
    (centre < 0 ? negative : positive).emplace_back(std::abs(centre), static_cast<double>(counts_[bin]));
    rounded += static_cast<double>(counts_[bin]);
  }
  ByteScale best;
  double leastError = INFINITY;
  const std::vector<ClippingChoice> highs = clippingChoices(most_, positive);
  for (const ClippingChoice& low : clippingChoices(-least_, negative)) {
    for (const ClippingChoice& high : highs) {
      const float step = low.limit / 255 + high.limit / 255;
      const double error = rounded * step * step / 12 + low.error + high.error;
      if (!std::isnormal(step) || error >= leastError) continue;
      leastError = error;
      best = {.scale = step, .zeroPoint = static_cast<uint8_t>(std::lround(low.limit / step))};
    }
  }
  return best;
}

}  // namespace onnxscope
