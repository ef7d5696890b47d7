#include "tests/support/small_network.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace onnxscope {
namespace {

constexpr int networkRows = 4;
constexpr int networkWidth = 16;
constexpr int networkSamples = 5;

std::string inputOfLayer(int layer) { return layer == 0 ? "x" : fmt::format("h{}", layer - 1); }

std::string networkText(const std::vector<std::string>& constants, const std::string& nodes) {
  return fmt::format("g (float[rows, {0}] x) => (float[rows, {0}] h{1}) <{2}> {{\n{3}}}", networkWidth,
                     SmallNetwork::layers - 1, fmt::join(constants, ", "), nodes);
}

}  // namespace

SmallNetwork::SmallNetwork(unsigned seed) {
  std::mt19937 random(seed);
  const auto draw = [&](int count, float most) {
    std::vector<float> values(count);
    for (float& value : values) value = most * (static_cast<float>(random() % 2001) / 1000 - 1);
    return values;
  };
  const auto calibrate = [&](const std::string& name, const std::vector<float>& values) {
    auto& [low, high] = ranges_[name];
    low = std::min(low, std::ranges::min(values));
    high = std::max(high, std::ranges::max(values));
  };
  for (int layer = 0; layer < layers; ++layer) weights_.push_back(draw(networkWidth * networkWidth, 0.6F));
  for (int sample = 0; sample < networkSamples; ++sample) {
    std::vector<float> values = draw(networkRows * networkWidth, 1);
    samples_.push_back({{"x", Tensor::of<float>({networkRows, networkWidth}, values)}});
    calibrate("x", values);
    for (int layer = 0; layer < layers; ++layer) {
      std::vector<float> next(values.size());
      for (int at = 0; at < std::ssize(next); ++at) {
        for (int k = 0; k < networkWidth; ++k)
          next[at] += values[at - at % networkWidth + k] * weights_[layer][k * networkWidth + at % networkWidth];
        if (layer + 1 < layers) next[at] = std::max(next[at], 0.F);
      }
      calibrate(inputOfLayer(layer + 1), values = next);
    }
  }
}

std::string SmallNetwork::floatText() const {
  std::vector<std::string> constants;
  std::string nodes;
  for (int layer = 0; layer < layers; ++layer) {
    constants.push_back(
        fmt::format("float[{0}, {0}] w{1} = {{{2:.6f}}}", networkWidth, layer, fmt::join(weights_[layer], ", ")));
    nodes += fmt::format(
        fmt::runtime(layer + 1 < layers ? "[product{0}] p{0} = MatMul({1}, w{0})  [relu{0}] h{0} = Relu(p{0})\n"
                                        : "[product{0}] h{0} = MatMul({1}, w{0})\n"),
        layer, inputOfLayer(layer));
  }
  return networkText(constants, nodes);
}

std::string SmallNetwork::quantizedText(Form form, const BadScale& bad) const {
  std::vector<std::string> constants;
  const auto addRange = [&](const std::string& name, double scale, long zero) {
    constants.push_back(fmt::format("float {0}_scale = {{{1:.9f}}}, uint8 {0}_zero = {{{2}}}", name,
                                    scale * (name == bad.tensor ? bad.factor : 1), zero));
  };
  for (const auto& [name, range] : ranges_) {
    const double scale = (range.second - range.first) / 255;
    if (form != Form::Dynamic) addRange(name, scale, std::lround(-range.first / scale));
  }
  std::string nodes = form == Form::Dynamic ? "" : "x_quantized = QuantizeLinear(x, x_scale, x_zero)\n";
  for (int layer = 0; layer < layers; ++layer) {
    constexpr double scale = 0.6 / 127;
    std::vector<long> integers;
    for (const float value : weights_[layer]) integers.push_back(128 + std::lround(value / scale));
    constants.push_back(
        fmt::format("uint8[{0}, {0}] w{1}_quantized = {{{2}}}", networkWidth, layer, fmt::join(integers, ", ")));
    addRange(fmt::format("w{}", layer), scale, 128);
    const bool isLast = layer + 1 == layers;
    const char* pattern =
        "[product{0}] h{0}_quantized = QLinearMatMul({1}_quantized, {1}_scale, {1}_zero, w{0}_quantized, "
        "w{0}_scale, w{0}_zero, h{0}_scale, h{0}_zero)\n";
    if (form == Form::Pairs) {
      pattern =
          "{1}_rounded = DequantizeLinear({1}_quantized, {1}_scale, {1}_zero)\n"
          "w{0}_rounded = DequantizeLinear(w{0}_quantized, w{0}_scale, w{0}_zero)\n"
          "[product{0}] h{0}{2} = MatMul({1}_rounded, w{0}_rounded)\n"
          "h{0}_quantized = QuantizeLinear(h{0}{2}, h{0}_scale, h{0}_zero)\n";
    } else if (form == Form::Dynamic) {
      pattern =
          "{1}_quantized, {1}_scale, {1}_zero = DynamicQuantizeLinear({1})\n"
          "[product{0}] sums{0} = MatMulInteger({1}_quantized, w{0}_quantized, {1}_zero, w{0}_zero)\n"
          "cast{0} = Cast<to = 1>(sums{0})  scales{0} = Mul({1}_scale, w{0}_scale)  {3}{0} = Mul(cast{0}, scales{0})\n";
    }
    nodes += fmt::format(fmt::runtime(pattern), layer, inputOfLayer(layer), isLast ? "_exact" : "", isLast ? "h" : "p");
    if (form == Form::Dynamic && !isLast) nodes += fmt::format("[relu{0}] h{0} = Relu(p{0})\n", layer);
  }
  if (form != Form::Dynamic)
    nodes += fmt::format("h{0} = DequantizeLinear(h{0}_quantized, h{0}_scale, h{0}_zero)\n", layers - 1);
  return networkText(constants, nodes);
}

}  // namespace onnxscope
