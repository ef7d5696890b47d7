#pragma once

#include "core/tensor/precision/weight_rows.h"

// All channels of an activation share one scale, so a few large ones leave the rest with coarse steps. Dividing those
// channels by a factor, and multiplying their weights by it, moves part of that trouble into the weights.
namespace onnxscope {

// What the errors of a layer depend on, in far fewer numbers than its weights.
class WeightSummary {
 public:
  explicit WeightSummary(const RowLayout& layout) : layout_(layout), squares_(layout.allInputs()) {}
  void addRow(int64_t row, std::span<const float> weights);

  // The sum of the squared weights of each input channel.
  const Channels& squares() const { return squares_; }
  // The squared error that rounding the weights adds to the outputs.
  double roundingNoise(const Channels& inputMeanSquares, float neighbourCorrelation, const Channels& factors) const;

 private:
  RowLayout layout_;
  Channels squares_;
  std::vector<std::pair<int64_t, Channels>> peaks_;  // For some rows, the largest weight of each input channel.
};

// Activations that must all get the same factors, and the layers that read them. All have as many channels.
struct SmoothingGroup {
  struct Reader {
    const ChannelStatistics* input = nullptr;
    WeightSummary weights;
  };

  std::vector<const ChannelStatistics*> activations;
  std::vector<Reader> readers;
};

// Estimated for the readers' outputs, each as a share of its signal.
struct RoundingNoise {
  double ofActivations = 0;
  std::vector<double> ofWeights;  // By reader.
};

// No factors stand for ones.
RoundingNoise estimateNoise(const SmoothingGroup& group, const Channels& factors);
// The factors with the least noise, or none if they would gain little. A fixed scale clips where a channel is larger
// than it was on the samples, so for that they leave more room.
Channels smoothingFactors(const SmoothingGroup& group, bool hasFixedScale);

}  // namespace onnxscope
