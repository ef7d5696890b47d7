#include <algorithm>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/call.h"
#include "providers/eigen/kernels/reduction.h"

namespace onnxscope::eigen {
namespace {

// Rewrites each run of `length` elements, in place if nothing else holds them. Gives the real carrier type.
template <class Function>
Tensor rewriteRows(Tensor x, int64_t length, Function function) {
  x = converted(x, realCarrierOf(x.type()));
  if (x.count() == 0) return x;
  Tensor y = reuseOrAllocate(x);
  parallelFor(x.count() / length, 3 * length, [&](int64_t begin, int64_t end) {
    withRealCarrier(x.type(), [&]<class T>(T) {
      for (int64_t row = begin; row < end; ++row) {
        function(routines<T>(), row, &x.as<T>()[row * length], &y.mutableAs<T>()[row * length]);
      }
    });
  });
  return y;
}

struct Moments {
  double mean;
  double inverseDeviation;
};

template <class T>
Moments momentsOf(const Routines<T>& math, const T* x, int64_t length, double epsilon) {
  const auto count = static_cast<double>(length);
  const double mean = math.sum(x, length) / count;
  return {mean, 1 / std::sqrt(math.squaredDistance(x, mean, length) / count + epsilon)};
}

void softmax(Call& call, bool logarithm) {
  const ElementType type = call.input(0).type();
  const int last = call.input(0).rank() - 1;
  // Before opset 13, all the axes from `axis` on count as one.
  const bool flattens = call.opset < 13;
  const int axis = call.axis(last + 1, flattens ? 1 : -1);
  const int moved = flattens ? last : axis;
  Tensor x = axisMoved(call.takeInput(0), moved, last);
  const int64_t length = product(x.dims(), flattens ? axis : last);
  const Tensor y =
      rewriteRows(std::move(x), length, [=]<class T>(const Routines<T>& math, int64_t, const T* from, T* to) {
        const T top = math.largest(from, length);
        std::vector<T> scratch(logarithm ? length : 0);
        T* powers = logarithm ? scratch.data() : to;
        math.exponentials(from, top, powers, length);
        const double sum = math.sum(powers, length);
        if (logarithm) return math.rescale(from, top, 1, -std::log(sum), to, length);
        math.rescale(to, 0, 1 / sum, 0, to, length);
      });
  call.output(axisMoved(y, last, moved), type);
}

void layerNormalization(Call& call) {
  const ElementType type = call.input(0).type();
  const Dims dims = call.input(0).dims();
  const int axis = call.axis(call.input(0).rank(), -1);
  for (const size_t slot : {1, 2}) {
    require(!call.has(slot) || broadcastsTo(call.input(slot).dims(), dims), "{} must broadcast to {}",
            call.operand(slot), call.operand(0));
  }
  const double epsilon = call.real("epsilon", 1e-5F);
  const int64_t length = product(dims, axis);
  Tensor means = zeros(ElementType::Float64, part(dims, 0, axis) + Dims(dims.size() - axis, 1));
  Tensor inverses = means.clone();
  Tensor y = rewriteRows(call.takeInput(0), length, [&](const auto& math, int64_t row, auto* from, auto* to) {
    const Moments moments = momentsOf(math, from, length, epsilon);
    math.rescale(from, moments.mean, moments.inverseDeviation, 0, to, length);
    means.mutableAs<double>()[row] = moments.mean;
    inverses.mutableAs<double>()[row] = moments.inverseDeviation;
  });
  y = combined(BinaryOp::Mul, std::move(y), call.input(1));
  if (call.has(2)) y = combined(BinaryOp::Add, std::move(y), call.input(2));
  call.output(y, type);
  const ElementType stashType = call.elementType("stash_type", ElementType::Float32);
  if (call.wants(1)) call.output(1, converted(means, stashType));
  if (call.wants(2)) call.output(2, converted(inverses, stashType));
}

Tensor perChannel(const Call& call, size_t slot, const Dims& dims) {
  require(call.input(slot).dims() == dims, "{} must be {}: one entry per channel of {}", call.operand(slot), dims,
          call.operand(0));
  return converted<double>(call.input(slot));
}

void instanceNormalization(Call& call) {
  const ElementType type = call.input(0).type();
  const int64_t channels = call.inputOfLeastRank(0, 2).dims()[1];
  const Tensor scale = perChannel(call, 1, {channels});
  const Tensor bias = perChannel(call, 2, {channels});
  const double epsilon = call.real("epsilon", 1e-5F);
  const int64_t length = product(call.input(0).dims(), 2);
  const auto normalise = [&](const auto& math, int64_t row, auto* from, auto* to) {
    const Moments moments = momentsOf(math, from, length, epsilon);
    math.rescale(from, moments.mean, moments.inverseDeviation * scale.as<double>()[row % channels],
                 bias.as<double>()[row % channels], to, length);
  };
  call.output(rewriteRows(call.takeInput(0), length, normalise), type);
}

// Replaces the running mean and variance by those of this batch, and outputs the updated running ones.
void useBatchStatistics(Call& call, Tensor& mean, Tensor& variance) {
  const Tensor x = converted<double>(call.inputOfLeastRank(0, 2));
  const Dims axes = without(upTo(x.rank()), 1);
  const Tensor batchMean = reduced(Reduction::Mean, x, axes, true);
  const Tensor deviations = combined(BinaryOp::Sub, x, batchMean);
  const Tensor batchVariance = reduced(Reduction::Mean, combined(BinaryOp::Mul, deviations, deviations), axes, false);
  const double momentum = call.real("momentum", 0.9F);
  const auto update = [&](size_t slot, Tensor& running, const Tensor& current) {
    const auto blend = [=](double old, double now) { return old * momentum + now * (1 - momentum); };
    call.output(slot, converted(zipped<double>(running, current, blend), call.input(slot + 2).type()));
    running = current;
  };
  update(1, mean, batchMean.reshaped({batchMean.count()}));
  update(2, variance, batchVariance);
}

void batchNormalization(Call& call) {
  const ElementType type = call.input(0).type();
  const Dims dims = call.inputOfLeastRank(0, 1).dims();
  const bool spatial = call.flag("spatial", true);
  const Dims channelDims = dims.size() == 1 ? Dims{1} : part(dims, 1, spatial ? 2 : dims.size());
  const Tensor scale = perChannel(call, 1, channelDims);
  const Tensor bias = perChannel(call, 2, channelDims);
  Tensor mean = perChannel(call, 3, channelDims);
  Tensor variance = perChannel(call, 4, channelDims);
  if (spatial && (call.opset < 14 ? call.wants(1) : call.flag("training_mode")))
    useBatchStatistics(call, mean, variance);
  const double epsilon = call.real("epsilon", 1e-5F);
  const int64_t length = product(dims, 1 + channelDims.size());
  const auto normalise = [&](const auto& math, int64_t row, auto* from, auto* to) {
    const auto of = [channel = row % scale.count()](const Tensor& list) { return list.as<double>()[channel]; };
    math.rescale(from, of(mean), of(scale) / std::sqrt(of(variance) + epsilon), of(bias), to, length);
  };
  call.output(rewriteRows(call.takeInput(0), length, normalise), type);
}

void lpNormalization(Call& call) {
  const Tensor& x = call.input(0);
  const int64_t p = call.integer("p", 2);
  require(p == 1 || p == 2, "p is {}, but must be 1 or 2", p);
  const Tensor norms = reduced(p == 1 ? Reduction::L1 : Reduction::L2, x, {call.axis(x.rank(), -1)}, true);
  call.output(
      combined(BinaryOp::Div, x, mapped(norms, norms.type(), [](double norm) { return norm == 0 ? 1 : norm; })));
}

void localResponseNormalization(Call& call) {
  const Tensor x = converted<double>(call.inputOfLeastRank(0, 2));
  const int64_t size = call.positive("size");
  const double alpha = call.real("alpha", 1e-4F) / static_cast<double>(size);
  const double beta = call.real("beta", 0.75);
  const double bias = call.real("bias", 1);
  const int64_t channels = x.dims()[1];
  const int64_t pixels = product(x.dims(), 2);
  const auto values = x.as<double>();
  Tensor y = allocate<double>(x.dims());
  parallelFor(x.count(), 20, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t channel = i / pixels % channels;
      double sum = 0;
      for (int64_t d = -std::min((size - 1) / 2, channel); d <= std::min(size / 2, channels - 1 - channel); ++d) {
        sum += values[i + d * pixels] * values[i + d * pixels];
      }
      y.mutableAs<double>()[i] = values[i] / std::pow(bias + alpha * sum, beta);
    }
  });
  call.output(y, call.input(0).type());
}

constexpr NamedKernel normalizationTable[] = {
    {"BatchNormalization", batchNormalization},
    {"InstanceNormalization", instanceNormalization},
    {"LRN", localResponseNormalization},
    {"LayerNormalization", layerNormalization},
    {"LogSoftmax", [](Call& call) { softmax(call, true); }},
    {"LpNormalization", lpNormalization},
    {"Softmax", [](Call& call) { softmax(call, false); }},
};

}  // namespace

KernelTable normalizationKernels() { return normalizationTable; }

}  // namespace onnxscope::eigen
