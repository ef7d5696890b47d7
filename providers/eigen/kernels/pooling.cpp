#include <algorithm>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/reduction.h"
#include "providers/eigen/kernels/sweep.h"

namespace onnxscope::eigen {
namespace {

Window poolWindow(const Call& call) {
  return Window::over(call, part(call.inputOfLeastRank(0, 3).dims(), 2), call.integers("kernel_shape"));
}

// Visits every pixel under every position, with flat indices into the input and the result.
void forEachRun(const Tensor& x, const Window& window,
                FunctionRef<void(int64_t from, int64_t to, int64_t count)> visit) {
  if (x.count() == 0) return;
  const int64_t pixels = product(window.image);
  const int64_t positions = product(window.positions);
  const int64_t taps = product(window.kernel);
  const int64_t tile = std::min(positions, ceilDivide(1 << 16, taps));
  for (int64_t first = 0; first < positions; first += tile) {
    const std::vector<Run> runs = window.runs(first, std::min(first + tile, positions));
    parallelFor(x.count() / pixels, tile * taps, [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        for (const Run& run : runs) {
          if (run.pixel >= 0) visit(plane * pixels + run.pixel, plane * positions + first + run.position, run.count);
        }
      }
    });
  }
}

Tensor sumsOf(const Tensor& x, const Window& window) {
  return weightedSums(x, window, broadcastTo(scalarOf(1), window.kernel), scalarOf(0));
}

// How many taps count towards the average at each position of an axis.
Tensor tapsCounted(const Window& window, size_t axis, bool withPadding) {
  Tensor counts = allocate<int64_t>(Dims{window.positions[axis]} + Dims(window.image.size() - axis - 1, 1));
  const int64_t low = withPadding ? -window.padBefore[axis] : 0;
  const int64_t high = window.image[axis] + (withPadding ? window.padAfter[axis] : 0);
  for (int64_t i = 0; i < counts.count(); ++i) {
    const auto tapsBelow = [&](int64_t limit) {
      const int64_t start = i * window.strides[axis] - window.padBefore[axis];
      return std::clamp<int64_t>(ceilDivide(limit - start, window.dilations[axis]), 0, window.kernel[axis]);
    };
    counts.mutableAs<int64_t>()[i] = tapsBelow(high) - tapsBelow(low);
  }
  return counts;
}

void averagePool(Call& call) {
  const Window window = poolWindow(call);
  Tensor sums = sumsOf(call.input(0), window);
  if (sums.count() == 0) return call.output(sums, call.input(0).type());
  Tensor counts = integerTensor({1}, {});
  for (size_t axis = 0; axis < window.image.size(); ++axis) {
    counts = combined(BinaryOp::Mul, counts, tapsCounted(window, axis, call.flag("count_include_pad")));
  }
  call.output(combined(BinaryOp::Div, std::move(sums), counts), call.input(0).type());
}

void pNorm(Call& call, FunctionRef<Tensor(const Tensor&)> addUp) {
  const auto p = static_cast<double>(call.positive("p", 2));
  const Tensor powers = mapped(call.input(0), ElementType::Float64, [p](double x) { return std::pow(std::abs(x), p); });
  call.output(mapped(addUp(powers), call.input(0).type(), [p](double sum) { return std::pow(sum, 1 / p); }));
}

void lpPool(Call& call) {
  pNorm(call, [window = poolWindow(call)](const Tensor& powers) { return sumsOf(powers, window); });
}

void toColumnMajor(Tensor& indices, const Dims& image) {
  const int64_t pixels = product(image);
  for (int64_t& index : indices.mutableAs<int64_t>()) {
    if (index < 0) continue;
    const Dims position = positionOf(index % pixels, image);
    int64_t pixel = 0;
    for (size_t axis = image.size(); axis-- > 0;) pixel = pixel * image[axis] + position[axis];
    index += pixel - index % pixels;
  }
}

// The first pixel under each position that holds its maximum.
Tensor indicesOfMaxima(const Tensor& input, const Window& window, const Tensor& largest) {
  const Tensor x = converted<double>(input);
  const Tensor y = converted<double>(largest);
  Tensor indices = broadcastTo(integerTensor({-1}, {}), y.dims());
  forEachRun(x, window, [&](int64_t from, int64_t to, int64_t count) {
    for (; count > 0; --count, ++to, from += window.step()) {
      const double value = x.as<double>()[from];
      int64_t& index = indices.mutableAs<int64_t>()[to];
      if (index < 0 && (value == y.as<double>()[to] || std::isnan(value))) index = from;
    }
  });
  return indices;
}

void maxPool(Call& call) {
  const Window window = poolWindow(call);
  const Tensor largest = maxima(call.input(0), window);
  call.output(largest, call.input(0).type());
  if (!call.wants(1)) return;
  Tensor indices = indicesOfMaxima(call.input(0), window, largest);
  if (call.flag("storage_order")) toColumnMajor(indices, window.image);
  call.output(1, indices);
}

void maxUnpool(Call& call) {
  const Tensor& x = call.inputOfLeastRank(0, 3);
  const Window window = Window::ofAttributes(call, call.integers("kernel_shape"));
  require(std::ssize(window.kernel) == x.rank() - 2, "kernel_shape {} does not fit {}", window.kernel, call.operand(0));
  Dims dims = x.dims();
  for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
    dims[axis + 2] = checkedSum(checkedProduct(dims[axis + 2] - 1, window.strides[axis]),
                                window.kernel[axis] - window.padBefore[axis] - window.padAfter[axis]);
  }
  Tensor y = zeros(x.type(), dims);
  const Copier copy(x, y);
  const Dims indices = call.inputOfShape(1, x.dims()).integers();
  for (int64_t i = 0; i < x.count(); ++i) {
    require(indices[i] >= 0 && indices[i] < y.count(), "index {} is outside the unpooled {}", indices[i], dims);
    copy(i, indices[i]);
  }
  if (!call.has(2)) return call.output(y);
  const Dims wanted = call.list(2);
  require(std::ranges::equal(wanted, dims, std::greater_equal{}), "output_shape {} must be at least {}", wanted, dims);
  Tensor padded = zeros(x.type(), wanted);
  paste(y, padded, 0);
  call.output(padded);
}

Tensor overImage(const Call& call, Reduction reduction, const Tensor& x) {
  return reduced(reduction, x, part(upTo(call.inputOfLeastRank(0, 2).rank()), 2), true);
}

template <Reduction Kind>
void globalPool(Call& call) {
  call.output(overImage(call, Kind, call.input(0)), call.input(0).type());
}

void globalLpPool(Call& call) {
  pNorm(call, [&](const Tensor& powers) { return overImage(call, Reduction::Sum, powers); });
}

constexpr NamedKernel poolingTable[] = {
    {"AveragePool", averagePool},
    {"GlobalAveragePool", globalPool<Reduction::Mean>},
    {"GlobalLpPool", globalLpPool},
    {"GlobalMaxPool", globalPool<Reduction::Max>},
    {"LpPool", lpPool},
    {"MaxPool", maxPool},
    {"MaxUnpool", maxUnpool},
};

}  // namespace

KernelTable poolingKernels() { return poolingTable; }

}  // namespace onnxscope::eigen
