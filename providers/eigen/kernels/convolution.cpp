// A convolution is a matrix product of the weights with columns that each hold what the kernel covers at one position
// (im2col). The columns are made a tile at a time, so that they stay in the cache and take little memory.
#include "providers/eigen/kernels/convolution.h"

#include <algorithm>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/sweep.h"

namespace onnxscope::eigen {
namespace {

// How many positions make a tile when each takes `height` elements: a multiple of the width of Eigen's kernel.
int64_t tileLength(int64_t height) { return std::clamp<int64_t>((48 << 10) / height / 24, 4, 40) * 24; }

template <class T>
void fillColumns(const std::vector<Run>& runs, int64_t step, const T* image, T* columns, int64_t rowLength) {
  for (const Run run : runs) {
    T* to = columns + run.tap * rowLength + run.position;
    if (run.pixel < 0) {
      std::memset(to, 0, run.count * sizeof(T));
    } else if (step == 1) {
      std::memcpy(to, image + run.pixel, run.count * sizeof(T));
    } else {
      for (int64_t i = 0; i < run.count; ++i) to[i] = image[run.pixel + i * step];
    }
  }
}

// Adds to `y`.
template <class T>
void convolve(const Tensor& x, const Tensor& weights, const Window& window, int64_t groups, Tensor& y) {
  const int64_t pixels = product(window.image);
  const int64_t positions = product(window.positions);
  const int64_t taps = product(window.kernel);
  const int64_t channels = x.dims()[1] / groups;
  const int64_t filters = y.dims()[1] / groups;
  const int64_t depth = channels * taps;
  const int64_t planes = x.dims()[0] * groups;
  const int64_t tile = std::min(tileLength(depth), positions);
  const int64_t tiles = ceilDivide(positions, tile) * planes;
  // A small image has too few tiles for the threads, which then share out the filters too.
  const int64_t blockSize = ceilDivide(filters, ceilDivide(2 * threadCount() - 1, tiles));
  const int64_t blocks = ceilDivide(filters, blockSize);
  const bool pointwise = taps == 1 && window.positions == window.image && product(window.strides) == 1;
  parallelFor(tiles * blocks, depth * tile * (1 + blockSize / 8), [&](int64_t begin, int64_t end) {
    Tensor scratch = allocate<T>({pointwise ? 0 : depth, tile});
    T* columns = scratch.mutableAs<T>().data();
    std::vector<Run> runs;
    for (int64_t task = begin; task < end; ++task) {
      const int64_t firstFilter = task % blocks * blockSize;
      const int64_t plane = task / blocks % planes;
      const int64_t first = task / blocks / planes * tile;
      const int64_t count = std::min(tile, positions - first);
      const T* image = &x.as<T>()[plane * channels * pixels];
      if (!pointwise && (task == begin || firstFilter == 0)) {
        if (task == begin || plane == 0) runs = window.runs(first, first + count);
        for (int64_t c = 0; c < channels; ++c) {
          fillColumns(runs, window.step(), image + c * pixels, columns + c * taps * count, count);
        }
      }
      routines<T>().multiply({std::min(blockSize, filters - firstFilter), count, depth,
                              &weights.as<T>()[(plane % groups * filters + firstFilter) * depth], depth,
                              pointwise ? image + first : columns, pointwise ? pixels : count,
                              &y.mutableAs<T>()[(plane * filters + firstFilter) * positions + first], positions});
    }
  });
}

// Adds to `y`. `weights` has a row per output channel and tap. Threads share out the output channels, since the
// results of neighbouring tiles overlap.
template <class T>
void convolveTransposed(const Tensor& x, const Tensor& weights, const Window& window, int64_t groups, Tensor& y) {
  const int64_t pixels = product(window.image);
  const int64_t positions = product(window.positions);
  const int64_t taps = product(window.kernel);
  const int64_t depth = x.dims()[1] / groups;
  const int64_t filters = y.dims()[1] / groups;
  const int64_t planes = x.dims()[0] * groups;
  const int64_t blockSize = ceilDivide(filters, ceilDivide(threadCount(), planes));
  const int64_t blocks = ceilDivide(filters, blockSize);
  const int64_t tile = std::min(tileLength(blockSize * taps), positions);
  parallelFor(planes * blocks, blockSize * taps * positions * (1 + depth / 8), [&](int64_t begin, int64_t end) {
    Tensor scratch = allocate<T>({blockSize * taps, tile});
    T* columns = scratch.mutableAs<T>().data();
    for (int64_t task = begin; task < end; ++task) {
      const int64_t plane = task / blocks;
      const int64_t firstFilter = task % blocks * blockSize;
      const int64_t blockFilters = std::min(blockSize, filters - firstFilter);
      for (int64_t first = 0; first < positions; first += tile) {
        const int64_t count = std::min(tile, positions - first);
        std::memset(columns, 0, blockFilters * taps * count * sizeof(T));
        routines<T>().multiply({blockFilters * taps, count, depth,
                                &weights.as<T>()[(plane % groups * filters + firstFilter) * taps * depth], depth,
                                &x.as<T>()[plane * depth * positions + first], positions, columns, count});
        const std::vector<Run> runs = window.runs(first, first + count);
        for (int64_t f = 0; f < blockFilters; ++f) {
          addColumns(runs, window.step(), columns + f * taps * count, count,
                     &y.mutableAs<T>()[(plane * filters + firstFilter + f) * pixels]);
        }
      }
    }
  });
}

// A result of the real carrier type of `x` that holds only the bias so far.
Tensor startFromBias(const Tensor& x, const Tensor& bias, const Dims& image) {
  return strided(converted(bias, realCarrierOf(x.type())), Dims{x.dims()[0], bias.count()} + image,
                 Dims{0, 1} + Dims(image.size()));
}

Dims kernelOf(const Call& call, size_t weightSlot) {
  const int rank = call.inputOfLeastRank(0, 3).rank();
  require(call.input(weightSlot).rank() == rank, "{} must have the rank of {}", call.operand(weightSlot),
          call.operand(0));
  Dims kernel = part(call.input(weightSlot).dims(), 2);
  const Dims stated = call.integers("kernel_shape", kernel);
  require(stated == kernel, "kernel_shape is {}, but the kernel of {} is {}", stated, call.operand(weightSlot), kernel);
  return kernel;
}

void conv(Call& call) {
  const Window window = convolutionWindow(call, 1);
  const Tensor& weights = call.input(1);
  call.output(convolved(call.input(0), weights, biasOf(call, 2, weights.dims()[0]), window, call.positive("group", 1)),
              call.input(0).type());
}

Window transposedWindow(const Call& call) {
  Window window = Window::ofAttributes(call, kernelOf(call, 1));
  window.positions = part(call.input(0).dims(), 2);
  const size_t rank = window.kernel.size();
  const std::string_view autoPad = autoPadOf(call);
  const Dims extra = call.integers("output_padding", Dims(rank));
  require(extra.size() == rank, "output_padding is {}, but must have {} entries", extra, rank);
  Dims wanted = call.integers("output_shape");
  if (wanted.size() == rank + 2) wanted = part(wanted, 2);
  require(wanted.empty() || wanted.size() == rank, "output_shape is {}, but must have {} entries", wanted, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t spread = checkedProduct(window.positions[axis], window.strides[axis]);
    const int64_t full = checkedSum(checkedSum(spread, window.extent(axis) - window.strides[axis]), extra[axis]);
    int64_t size = full - window.padBefore[axis] - window.padAfter[axis];
    if (!wanted.empty() || autoPad.starts_with("SAME")) {
      size = wanted.empty() ? std::min(spread, full) : wanted[axis];
      window.splitPadding(axis, full - size, autoPad == "SAME_UPPER");
    }
    require(size > 0 && extra[axis] >= 0, "axis {} of the result would have size {}, from {}", axis + 2, size,
            call.operand(0));
    window.image.push_back(size);
  }
  return window;
}

void convTranspose(Call& call) {
  const Window window = transposedWindow(call);
  const Tensor& x = call.input(0);
  const Tensor& w = call.input(1);
  const int64_t groups = call.positive("group", 1);
  const int64_t channels = x.dims()[1];
  require(w.dims()[0] == channels, "{} has {} channels, but {} is for {}", call.operand(0), channels, call.operand(1),
          w.dims()[0]);
  require(channels % groups == 0, "the {} channels of {} do not split into {} groups", channels, call.operand(0),
          groups);
  Tensor y = startFromBias(x, biasOf(call, 2, checkedProduct(w.dims()[1], groups)), window.image);
  if (x.count() > 0 && y.count() > 0) {
    const Tensor weights = permuted(w.reshaped({groups, channels / groups, product(w.dims(), 1)}), {0, 2, 1});
    withRealCarrier(x.type(), [&]<class T>(T) {
      convolveTransposed<T>(converted<T>(x), converted<T>(weights), window, groups, y);
    });
  }
  call.output(y, x.type());
}

void col2Im(Call& call) {
  const Tensor columns = converted<double>(call.inputOfRank(0, 3));
  const Window window = Window::over(call, call.list(1), call.list(2));
  const int64_t taps = product(window.kernel);
  const int64_t positions = product(window.positions);
  require(columns.dims()[1] % taps == 0, "axis 1 of {} must be a multiple of {}, the size of a block", call.operand(0),
          taps);
  require(columns.dims()[2] == positions, "axis 2 of {} must be {}, the number of blocks in an image of {}",
          call.operand(0), positions, window.image);
  Tensor y = zeros(ElementType::Float64, Dims{columns.dims()[0], columns.dims()[1] / taps} + window.image);
  const std::vector<Run> runs = y.count() > 0 ? window.runs(0, positions) : std::vector<Run>{};
  for (int64_t plane = 0, pixels = product(window.image); plane * pixels < y.count(); ++plane) {
    addColumns(runs, window.step(), &columns.as<double>()[plane * taps * positions], positions,
               &y.mutableAs<double>()[plane * pixels]);
  }
  call.output(y, call.input(0).type());
}

constexpr NamedKernel convolutionTable[] = {{"Col2Im", col2Im}, {"Conv", conv}, {"ConvTranspose", convTranspose}};

}  // namespace

Window convolutionWindow(const Call& call, size_t weightSlot) {
  Dims kernel = kernelOf(call, weightSlot);
  const Dims& x = call.input(0).dims();
  const Dims& w = call.input(weightSlot).dims();
  const int64_t groups = call.positive("group", 1);
  const int64_t channels = checkedProduct(w[1], groups);
  require(x[1] == channels, "{} has {} channels on axis 1, but {} with group = {} takes {}", call.operand(0), x[1],
          call.operand(weightSlot), groups, channels);
  require(w[0] % groups == 0, "the {} filters of {} do not split into {} groups", w[0], call.operand(weightSlot),
          groups);
  return Window::over(call, part(x, 2), std::move(kernel));
}

Tensor biasOf(const Call& call, size_t slot, int64_t channels) {
  if (!call.has(slot)) return zeros(ElementType::Float32, {channels});
  require(call.input(slot).dims() == Dims{channels}, "{} must be [{}]: one entry per output channel",
          call.operand(slot), channels);
  return call.input(slot);
}

Tensor convolved(const Tensor& x, const Tensor& weights, const Tensor& bias, const Window& window, int64_t groups) {
  const bool isDepthwise = groups == x.dims()[1] && groups == weights.dims()[0];
  if (isDepthwise) return weightedSums(x, window, weights, bias);
  Tensor y = startFromBias(x, bias, window.positions);
  if (x.count() == 0 || y.count() == 0) return y;
  withRealCarrier(x.type(),
                  [&]<class T>(T) { convolve<T>(converted<T>(x), converted<T>(weights), window, groups, y); });
  return y;
}

KernelTable convolutionKernels() { return convolutionTable; }

}  // namespace onnxscope::eigen
