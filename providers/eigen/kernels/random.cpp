#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

// Draws what numpy's RandomState does, as the standard's reference does, and the same with every C++ library.
class Random {
 public:
  explicit Random(const Call& call) : engine_(seedOf(call) + call.visit * 0x9e3779b9) {}

  double uniform() {
    const auto high = static_cast<double>(engine_() >> 5);
    const auto low = static_cast<double>(engine_() >> 6);
    return (high * 0x1p26 + low) / 0x1p53;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }

 private:
  static uint32_t seedOf(const Call& call) {
    if (!call.attribute("seed")) return call.seed;
    return call.integer("seed", std::bit_cast<uint32_t>(static_cast<float>(call.real("seed", 0))));
  }

  std::mt19937 engine_;
};

Tensor generated(const Dims& dims, FunctionRef<double(int64_t)> draw) {
  Tensor values = allocate<double>(dims);
  for (int64_t i = 0; i < values.count(); ++i) values.mutableAs<double>()[i] = draw(i);
  return values;
}

void outputDrawn(Call& call, FunctionRef<double(int64_t)> draw) {
  const bool like = call.has(0);
  call.output(generated(like ? call.input(0).dims() : call.integers("shape"), draw),
              call.elementType("dtype", like ? call.input(0).type() : ElementType::Float32));
}

void randomUniform(Call& call) {
  Random random(call);
  const double low = call.real("low", 0);
  const double high = call.real("high", 1);
  outputDrawn(call, [&](int64_t) { return low + (high - low) * random.uniform(); });
}

void randomNormal(Call& call) {
  Random random(call);
  const double mean = call.real("mean", 0);
  const double scale = call.real("scale", 1);
  outputDrawn(call, [&](int64_t) { return mean + scale * random.normal(); });
}

void bernoulli(Call& call) {
  Random random(call);
  const Tensor chances = converted<double>(call.input(0));
  outputDrawn(call, [&](int64_t i) { return random.uniform() < chances.as<double>()[i] ? 1. : 0.; });
}

void multinomial(Call& call) {
  Random random(call);
  const Tensor logits = converted<double>(call.inputOfRank(0, 2));
  require(logits.dims()[1] > 0, "{} has no classes to draw from", call.operand(0));
  const int64_t classes = logits.dims()[1];
  const int64_t samples = call.positive("sample_size", 1);
  std::vector<double> cumulative;
  const auto draw = [&](int64_t i) {
    if (i % samples == 0) {
      const auto row = logits.as<double>().subspan(i / samples * classes, classes);
      const double top = std::ranges::max(row);
      double total = 0;
      cumulative.clear();
      for (const double logit : row) cumulative.push_back(total += std::exp(logit - top));
    }
    const auto chosen =
        std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform() * cumulative.back());
    return static_cast<double>(chosen - cumulative.begin());
  };
  call.output(generated({logits.dims()[0], samples}, draw), call.elementType("dtype", ElementType::Int32));
}

void dropout(Call& call) {
  const Tensor& x = call.input(0);
  const ElementType maskType = call.opset < 10 ? x.type() : ElementType::Bool;
  if (!call.has(2) || call.single(2).integer(0) == 0) {
    if (call.wants(1)) call.output(1, broadcastTo(scalarOf(1, maskType), x.dims()));
    return call.output(x);
  }
  const double ratio = call.has(1) ? call.single(1).number(0) : 0.5;
  require(ratio >= 0 && ratio < 1, "ratio is {}, but must be at least 0 and below 1", ratio);
  Random random(call);
  const Tensor factors = generated(x.dims(), [&](int64_t) { return random.uniform() >= ratio ? 1 / (1 - ratio) : 0; });
  call.output(0, combined(BinaryOp::Mul, x, factors));
  call.output(1, converted(factors, maskType));
}

constexpr NamedKernel randomTable[] = {
    {"Bernoulli", bernoulli},
    {"Dropout", dropout},
    {"Multinomial", multinomial},
    {"RandomNormal", randomNormal},
    {"RandomNormalLike", randomNormal},
    {"RandomUniform", randomUniform},
    {"RandomUniformLike", randomUniform},
};

}  // namespace

KernelTable randomKernels() { return randomTable; }

}  // namespace onnxscope::eigen
