#pragma once

#include "core/tensor/tensor.h"

// What quantising needs to know of an activation, gathered over any number of runs. Tensors are float32.
namespace onnxscope {

// One number for each channel.
using Channels = std::vector<float>;

class ChannelStatistics {
 public:
  // `axis` may be negative. A tensor with NaN or Inf, or with another number of channels than the first, is left out.
  void add(const Tensor& tensor, int axis);

  size_t channels() const { return least_.size(); }
  // Both include 0.
  const Channels& least() const { return least_; }
  const Channels& most() const { return most_; }
  Channels means() const;
  Channels meanSquares() const;
  // Between neighbours along the last axis, where that is not the channels'. From 0 to 1.
  float neighbourCorrelation() const;

 private:
  Channels least_;
  Channels most_;
  std::vector<double> sums_;
  std::vector<double> squares_;
  double count_ = 0;  // In each channel.
  double squaredSteps_ = 0;
};

// A number is (code - zeroPoint) * scale, with codes from 0 to 255.
struct ByteScale {
  float scale = 1;
  uint8_t zeroPoint = 0;
};

// Its bins are about 2% wide whatever the size of the numbers, so it needs no range beforehand.
class LogHistogram {
 public:
  void add(const Tensor& tensor);
  // The scale with the least squared error, which may clip a few outliers to make the steps finer for all the rest.
  ByteScale bestScale() const;

 private:
  std::vector<int64_t> counts_;
  float least_ = 0;
  float most_ = 0;
};

}  // namespace onnxscope
