#include "core/tensor/accuracy.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/tensor/convert.h"

namespace onnxscope {
namespace {

// Calls `visit(index, expected, actual)` for each element of two tensors of one size.
template <class Visit>
void forEachElementPair(const Tensor& expected, const Tensor& actual, Visit visit) {
  constexpr int64_t block = 1024;
  std::array<double, block> right{};
  std::array<double, block> other{};
  for (int64_t first = 0; first < expected.count(); first += block) {
    const auto count = static_cast<size_t>(std::min(block, expected.count() - first));
    readNumbers(expected, first, std::span(right).first(count));
    readNumbers(actual, first, std::span(other).first(count));
    for (size_t i = 0; i < count; ++i) visit(first + static_cast<int64_t>(i), right[i], other[i]);
  }
}

class CosineSums {
 public:
  void add(double a, double b) {
    if (!std::isfinite(a)) return;
    product_ += a * b;
    squaresOfA_ += a * a;
    squaresOfB_ += b * b;
  }

  double cosine() const {
    if (squaresOfA_ == 0 && squaresOfB_ == 0) return 1;
    const double cosine = product_ / std::sqrt(squaresOfA_) / std::sqrt(squaresOfB_);
    return std::isfinite(cosine) ? std::clamp(cosine, -1.0, 1.0) : 0;
  }

 private:
  double product_ = 0;
  double squaresOfA_ = 0;
  double squaresOfB_ = 0;
};

bool masksTokensOf(const Tensor* mask, const Tensor& output) {
  return mask != nullptr && output.rank() == 3 && mask->type() != ElementType::String &&
         mask->dims() == Dims{output.dims()[0], output.dims()[1]};
}

double cosineBetween(const Tensor& expected, const Tensor& actual, const Tensor* tokens) {
  CosineSums sums;
  if (tokens == nullptr) {
    forEachElementPair(expected, actual, [&](int64_t, double a, double b) { sums.add(a, b); });
    return sums.cosine();
  }
  const int64_t length = expected.dims()[1];
  const int64_t width = expected.dims()[2];
  const std::vector<int64_t> kept = tokens->integers();
  std::vector<std::pair<double, double>> embedding(expected.dims()[0] * width);
  forEachElementPair(expected, actual, [&](int64_t index, double a, double b) {
    const int64_t token = index / width;
    if (kept[token] == 0) return;
    auto& [right, other] = embedding[token / length * width + index % width];
    right += a;
    other += b;
  });
  for (const auto& [a, b] : embedding) sums.add(a, b);
  return sums.cosine();
}

// -1 for a row with a NaN.
int64_t topClassOf(const Tensor& scores, int64_t row, std::vector<double>& buffer) {
  readNumbers(scores, row * std::ssize(buffer), buffer);
  if (std::ranges::any_of(buffer, [](double score) { return std::isnan(score); })) return -1;
  return std::ranges::max_element(buffer) - buffer.begin();
}

}  // namespace

double SignalAndNoise::noiseShare() const {
  constexpr double most = 1e30;
  if (noise == 0) return 0;
  return std::isfinite(noise) && signal > 0 ? std::min(noise / signal, most) : most;
}

double SignalAndNoise::decibels() const {
  return noise == 0 ? mostDecibels : std::min(-10 * std::log10(noiseShare()), mostDecibels);
}

SignalAndNoise& SignalAndNoise::operator+=(const SignalAndNoise& other) {
  signal += other.signal;
  noise += other.noise;
  return *this;
}

SignalAndNoise signalAndNoise(const Tensor& expected, const Tensor& actual) {
  const bool isComparable = expected.count() == actual.count();
  SignalAndNoise sums;
  forEachElementPair(expected, isComparable ? actual : expected, [&](int64_t, double right, double other) {
    if (!std::isfinite(right)) return;
    sums.signal += right * right;
    sums.noise += (right - other) * (right - other);
  });
  if (!isComparable) sums.noise = sums.signal > 0 ? sums.signal : 1;
  if (std::isnan(sums.noise)) sums.noise = INFINITY;
  return sums;
}

void Accuracy::add(const Tensor& expected, const Tensor& actual, const Tensor* mask) {
  total_ += samples_.emplace_back(signalAndNoise(expected, actual));
  const bool isComparable = expected.count() == actual.count();
  const Tensor* tokens = masksTokensOf(mask, expected) ? mask : nullptr;
  if (isComparable) cosines_ += cosineBetween(expected, actual, tokens);
  if (!hasClasses_ || expected.count() == 0) return;

  if (isWhole(expected.type())) {
    rows_ += expected.count();
    if (isComparable)
      forEachElementPair(expected, actual, [&](int64_t, double a, double b) { agreeingRows_ += a == b; });
    return;
  }
  if (expected.rank() == 0 || expected.dims().back() < 2) return;
  std::vector<double> buffer(expected.dims().back());
  for (int64_t row = 0; row < expected.count() / std::ssize(buffer); ++row) {
    if (tokens != nullptr && tokens->integer(row) == 0) continue;
    ++rows_;
    if (isComparable && topClassOf(expected, row, buffer) == topClassOf(actual, row, buffer)) ++agreeingRows_;
  }
}

double Accuracy::cosine() const { return samples_.empty() ? 1 : cosines_ / static_cast<double>(samples_.size()); }

std::optional<double> Accuracy::topClassAgreement() const {
  if (rows_ == 0) return std::nullopt;
  return static_cast<double>(agreeingRows_) / static_cast<double>(rows_);
}

size_t Accuracy::worstSample() const {
  return std::ranges::max_element(samples_, {}, &SignalAndNoise::noiseShare) - samples_.begin();
}

}  // namespace onnxscope
