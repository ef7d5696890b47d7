#pragma once

#include <optional>

#include "core/tensor/tensor.h"

namespace onnxscope {

// The sums of squares of the right values, and of the errors in another model's values.
struct SignalAndNoise {
  static constexpr double mostDecibels = 300;

  double signal = 0;
  double noise = 0;  // Infinite once a right value that is finite has become NaN or Inf.

  // From -mostDecibels for NaN or Inf, up to mostDecibels for equal values.
  double decibels() const;
  // Noise over signal. Unlike decibels, the shares of independent errors add up.
  double noiseShare() const;
  SignalAndNoise& operator+=(const SignalAndNoise& other);
};

// Both are numeric. Elements whose right value is NaN or Inf are left out. Another number of elements counts as all
// noise.
SignalAndNoise signalAndNoise(const Tensor& expected, const Tensor& actual);

// How close one output stays to the original's, over a series of samples.
class Accuracy {
 public:
  // With `hasClasses`, the last axis scores classes; or the elements are classes, if they are whole numbers.
  explicit Accuracy(bool hasClasses = false) : hasClasses_(hasClasses) {}

  // With a mask of [batch, tokens] and an output of [batch, tokens, width], the cosine is that of the embedding,
  // which is the mean over the tokens that the mask keeps, and only those tokens have a top class.
  void add(const Tensor& expected, const Tensor& actual, const Tensor* mask = nullptr);

  size_t samples() const { return samples_.size(); }
  const SignalAndNoise& total() const { return total_; }
  double snrDb() const { return total_.decibels(); }
  // The mean over the samples.
  double cosine() const;
  // The share of rows whose top class is the original's. Nothing for an output without classes.
  std::optional<double> topClassAgreement() const;

  // Samples count in the order that they were added.
  double snrDbOf(size_t sample) const { return samples_[sample].decibels(); }
  size_t worstSample() const;

 private:
  bool hasClasses_;
  std::vector<SignalAndNoise> samples_;
  SignalAndNoise total_;
  double cosines_ = 0;
  int64_t rows_ = 0;
  int64_t agreeingRows_ = 0;
};

}  // namespace onnxscope
