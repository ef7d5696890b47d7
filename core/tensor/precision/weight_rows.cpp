#include "core/tensor/precision/weight_rows.h"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace onnxscope {
namespace {

constexpr float largestCode = 127;
constexpr float largestPair = 128;  // 255 × 128 fits 16 bits.

// Adding this and taking it away rounds a small number. Without SSE 4.1, std::nearbyint is a call.
constexpr float roundingShift = 3 << 22;

float nearestWhole(float number) { return (number + roundingShift) - roundingShift; }

float usableScale(float scale) { return std::isnormal(scale) ? scale : 1e-30F; }

}  // namespace

RowQuantizer::RowQuantizer(const RowLayout& layout, const RowRounding& rounding)
    : layout_(layout), rounding_(rounding), wanted_(layout.rowLength()) {}

float RowQuantizer::scaleFor(int64_t row) const {
  float scale = Eigen::Map<const Eigen::ArrayXf>(wanted_.data(), std::ssize(wanted_)).abs().maxCoeff() / largestCode;
  for (size_t i = 1; rounding_.avoidsSaturation && i < wanted_.size(); i += 2)
    scale = std::max(scale, std::abs(wanted_[i - 1] + wanted_[i]) / largestPair);
  if (!rounding_.leastScales.empty()) scale = std::max(scale, rounding_.leastScales[row]);
  return usableScale(scale);
}

// The best linear guess of a pixel from its neighbours to the right and below, where their correlation falls off alike
// along both axes.
void RowQuantizer::passOnError(int64_t index, int64_t tap, float error) {
  const float share = rounding_.neighbourCorrelation;
  const bool hasRight = (tap + 1) % layout_.kernelWidth != 0;
  const bool hasBelow = tap + layout_.kernelWidth < layout_.taps;
  const int64_t below = index + layout_.kernelWidth * layout_.inputs;
  if (hasRight) wanted_[index + layout_.inputs] -= share * error;
  if (hasBelow) wanted_[below] -= share * error;
  if (hasRight && hasBelow) wanted_[below + layout_.inputs] += share * share * error;
}

// For tables, which can be most of a model.
RoundedRow RowQuantizer::quantizePlainly(std::span<const float> weights, std::span<int8_t> codes) {
  const Eigen::Map<const Eigen::ArrayXf> all(weights.data(), std::ssize(weights));
  const float scale = usableScale(all.abs().maxCoeff() / largestCode);
  Eigen::Map<Eigen::ArrayXf> steps(wanted_.data(), all.size());
  steps = ((all * (1 / scale)).min(largestCode).max(-largestCode) + roundingShift) - roundingShift;
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = static_cast<int8_t>(static_cast<int>(wanted_[i]));
  return {.scale = scale};
}

RoundedRow RowQuantizer::quantize(int64_t row, std::span<const float> weights, std::span<int8_t> codes) {
  if (layout_.taps == 1 && rounding_ == RowRounding()) return quantizePlainly(weights, codes);
  const int64_t inputs = layout_.inputs;
  const int64_t taps = layout_.taps;
  const int64_t firstInput = layout_.firstInputOf(row);
  const float* factors = rounding_.inputFactors.empty() ? nullptr : &rounding_.inputFactors[firstInput];
  for (int64_t tap = 0; tap < taps; ++tap)
    for (int64_t input = 0; input < inputs; ++input)
      wanted_[tap * inputs + input] = weights[input * taps + tap] * (factors ? factors[input] : 1);

  RoundedRow rounded{.scale = scaleFor(row)};
  const float inverse = 1 / rounded.scale;
  const bool avoidsSaturation = rounding_.avoidsSaturation;
  float previous = 0;
  for (int64_t tap = 0, index = 0; tap < taps; ++tap) {
    for (int64_t input = 0; input < inputs; ++input, ++index) {
      // In this order NaN becomes a number.
      float code = nearestWhole(std::max(-largestCode, std::min(largestCode, wanted_[index] * inverse)));
      if (avoidsSaturation && index % 2 == 1) code = std::clamp(code, -largestPair - previous, largestPair - previous);
      previous = code;
      if (taps > 1) passOnError(index, tap, code * rounded.scale - wanted_[index]);
      codes[input * taps + tap] = static_cast<int8_t>(code);
    }
  }

  for (int64_t input = 0; !rounding_.inputMeans.empty() && input < inputs; ++input) {
    const float step = rounded.scale / (factors ? factors[input] : 1);
    for (int64_t i = input * taps; i < (input + 1) * taps; ++i)
      rounded.meanError +=
          (static_cast<float>(codes[i]) * step - weights[i]) * rounding_.inputMeans[firstInput + input];
  }
  return rounded;
}

Tensor withScaledChannels(const Tensor& weights, const RowLayout& layout, const Channels& inputFactors,
                          const Channels& rowDivisors) {
  Tensor scaled = weights.clone();
  float* number = scaled.mutableAs<float>().data();
  for (int64_t row = 0; row < layout.rows; ++row) {
    const float rowFactor = rowDivisors.empty() ? 1 : 1 / rowDivisors[row];
    const int64_t firstInput = layout.firstInputOf(row);
    for (int64_t input = 0; input < layout.inputs; ++input) {
      const float factor = rowFactor * (inputFactors.empty() ? 1 : inputFactors[firstInput + input]);
      for (int64_t tap = 0; tap < layout.taps; ++tap) *number++ *= factor;
    }
  }
  return scaled;
}

Tensor columnsAsRows(const Tensor& matrix, int64_t first, int64_t count) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const int64_t length = matrix.dims()[0];
  Tensor rows = Tensor::allocate(ElementType::Float32, {count, length}).value();
  const Eigen::Map<const Matrix> all(matrix.as<float>().data(), length, matrix.dims()[1]);
  Eigen::Map<Matrix>(rows.mutableAs<float>().data(), count, length) = all.middleCols(first, count).transpose();
  return rows;
}

}  // namespace onnxscope
