#include "core/tensor/precision/smoothing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/tensor/quantile.h"

namespace onnxscope {
namespace {

constexpr int64_t mostRowsSummarised = 64;

Channels atLeast(Channels numbers, float least) {
  for (float& number : numbers) number = std::max({number, least, 1e-12F});
  return numbers;
}

double squaredStepOf(const ChannelStatistics& activation, const Channels& factors) {
  float least = 0;
  float most = 0;
  for (size_t i = 0; i < factors.size(); ++i) {
    least = std::min(least, activation.least()[i] / factors[i]);
    most = std::max(most, activation.most()[i] / factors[i]);
  }
  return std::pow((most - least) / 255.0, 2);
}

double totalNoise(const SmoothingGroup& group, const Channels& factors) {
  const RoundingNoise noise = estimateNoise(group, factors);
  return std::accumulate(noise.ofWeights.begin(), noise.ofWeights.end(), noise.ofActivations);
}

// A channel that was quiet on the samples may not be so on other inputs, so none counts as smaller than the median.
Channels channelMagnitudes(const SmoothingGroup& group) {
  Channels magnitudes(group.activations.front()->channels());
  for (const ChannelStatistics* activation : group.activations)
    for (size_t i = 0; i < magnitudes.size(); ++i)
      magnitudes[i] = std::max({magnitudes[i], -activation->least()[i], activation->most()[i]});
  return atLeast(magnitudes, std::max(quantileOf(magnitudes, 0.5), quantileOf(magnitudes, 1) / 1000));
}

// These make a channel's activations and its weights equally large, which is best for the weights.
Channels balancingFactors(const SmoothingGroup& group, const Channels& magnitudes) {
  Channels squares(magnitudes.size());
  for (const SmoothingGroup::Reader& reader : group.readers)
    std::ranges::transform(squares, reader.weights.squares(), squares.begin(), std::plus());
  squares = atLeast(squares, quantileOf(squares, 0.5) / 100);
  Channels factors(magnitudes.size());
  for (size_t i = 0; i < factors.size(); ++i) factors[i] = std::sqrt(magnitudes[i] / std::sqrt(squares[i]));
  return factors;
}

// Raises the factors of the largest channels, until these are as large as the one at that quantile.
Channels withLevelledPeaks(Channels factors, const Channels& magnitudes, double quantile) {
  Channels smoothed(factors.size());
  std::ranges::transform(magnitudes, factors, smoothed.begin(), std::divides());
  const float level = quantileOf(smoothed, quantile);
  for (size_t i = 0; i < factors.size(); ++i) factors[i] = std::max(factors[i], magnitudes[i] / level);
  const float usual = quantileOf(factors, 0.5);
  for (float& factor : factors) factor /= usual;
  return factors;
}

}  // namespace

void WeightSummary::addRow(int64_t row, std::span<const float> weights) {
  const int64_t firstInput = layout_.firstInputOf(row);
  const int64_t taps = layout_.taps;
  for (int64_t input = 0; input < layout_.inputs; ++input)
    for (const float weight : weights.subspan(input * taps, taps)) squares_[firstInput + input] += weight * weight;
  if (row % (layout_.rows / mostRowsSummarised + 1) != 0) return;
  Channels& peaks = peaks_.emplace_back(firstInput, layout_.inputs).second;
  for (int64_t i = 0; i < layout_.rowLength(); ++i) peaks[i / taps] = std::max(peaks[i / taps], std::abs(weights[i]));
}

double WeightSummary::roundingNoise(const Channels& inputMeanSquares, float neighbourCorrelation,
                                    const Channels& factors) const {
  constexpr double usualLargestCode = 100;  // Below 127, since pairs must not saturate.
  double noise = 0;
  for (const auto& [firstInput, peaks] : peaks_) {
    float peak = 0;
    double power = 0;
    for (size_t i = 0; i < peaks.size(); ++i) {
      const float factor = factors[firstInput + i];
      peak = std::max(peak, peaks[i] * factor);
      power += inputMeanSquares[firstInput + i] / (factor * factor);
    }
    noise += std::pow(peak / usualLargestCode, 2) / 12 * power;
  }
  // Along each axis of a kernel, all taps but the last pass most of their error on.
  const auto tapsAlong = [&](int64_t size) {
    return 1 + static_cast<double>(size - 1) * (1 - std::pow(neighbourCorrelation, 2));
  };
  const double taps = tapsAlong(layout_.kernelWidth) * tapsAlong(layout_.taps / layout_.kernelWidth);
  return noise * taps * static_cast<double>(layout_.rows) / static_cast<double>(peaks_.size());
}

RoundingNoise estimateNoise(const SmoothingGroup& group, const Channels& givenFactors) {
  const Channels factors = givenFactors.empty() ? Channels(group.activations.front()->channels(), 1) : givenFactors;
  double squaredSteps = 0;
  for (const ChannelStatistics* activation : group.activations) squaredSteps += squaredStepOf(*activation, factors);
  // Along a chain of sums, a reader sees the errors of about half of them.
  if (group.activations.size() > 2) squaredSteps /= 2;

  RoundingNoise noise;
  for (const auto& [input, weights] : group.readers) {
    const Channels meanSquares = input->meanSquares();
    double signal = 1e-30;
    double gain = 0;
    for (size_t i = 0; i < factors.size(); ++i) {
      signal += double{weights.squares()[i]} * meanSquares[i];
      gain += double{weights.squares()[i]} * factors[i] * factors[i];
    }
    noise.ofActivations += squaredSteps / 12 * gain / signal;
    noise.ofWeights.push_back(weights.roundingNoise(meanSquares, input->neighbourCorrelation(), factors) / signal);
  }
  return noise;
}

Channels smoothingFactors(const SmoothingGroup& group, bool hasFixedScale) {
  const Channels magnitudes = channelMagnitudes(group);
  Channels best;
  double leastNoise = 0.9 * totalNoise(group, {});
  for (const Channels& start : {Channels(magnitudes.size(), 1), balancingFactors(group, magnitudes)}) {
    for (const double quantile : {1.0, 0.997, 0.99, 0.97, 0.9, 0.75, 0.5}) {
      if (hasFixedScale && quantile < 0.9) break;
      Channels factors = withLevelledPeaks(start, magnitudes, quantile);
      const double noise = totalNoise(group, factors);
      if (std::isnan(noise) || noise >= leastNoise) continue;
      leastNoise = noise;
      best = std::move(factors);
    }
  }
  return best;
}

}  // namespace onnxscope
