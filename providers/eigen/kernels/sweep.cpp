// Each channel is copied into a frame that holds its padding, so that the inner loop has no edges to mind.
#include "providers/eigen/kernels/sweep.h"

#include <algorithm>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"

namespace onnxscope::eigen {
namespace {

// For each position of a grid, in row-major order, the sum of what its coordinates stand for.
Dims offsetsOver(const Dims& grid, FunctionRef<int64_t(size_t axis, int64_t coordinate)> offsetOf) {
  Dims offsets{0};
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    for (const int64_t outer : std::exchange(offsets, {})) {
      for (int64_t i = 0; i < grid[axis]; ++i) offsets.push_back(outer + offsetOf(axis, i));
    }
  }
  return offsets;
}

// Where things lie in the frame. Within a row, pixels that are one stride apart are neighbours.
struct Frame {
  Frame(const Window& window, ElementType type) {
    const size_t last = window.image.size() - 1;
    Dims spans;
    Dims covered;
    for (size_t axis = 0; axis <= last; ++axis) {
      spans.push_back((window.positions[axis] - 1) * window.strides[axis] + window.extent(axis));
      covered.push_back(std::clamp<int64_t>(spans[axis] - window.padBefore[axis], 0, window.image[axis]));
    }
    const int64_t phaseLength = ceilDivide(spans[last], window.step());
    spans[last] = std::min(window.step(), spans[last]) * phaseLength;
    size = requireWithinLimits(type, spans) / elementBytes(type);

    const Dims strides = stridesOf(spans);
    const Dims imageStrides = stridesOf(window.image);
    const auto place = [&](size_t axis, int64_t at) {
      return axis == last ? at % window.step() * phaseLength + at / window.step() : at * strides[axis];
    };
    const auto placePixel = [&](size_t axis, int64_t at) { return place(axis, at + window.padBefore[axis]); };
    const Dims rows = part(covered, 0, last);
    imageRows = offsetsOver(rows, [&](size_t axis, int64_t i) { return i * imageStrides[axis]; });
    frameRows = offsetsOver(rows, placePixel);
    columns = offsetsOver({covered[last]}, [&](size_t, int64_t i) { return placePixel(last, i); });
    taps = offsetsOver(window.kernel, [&](size_t axis, int64_t i) { return place(axis, i * window.dilations[axis]); });
    resultRows = offsetsOver(part(window.positions, 0, last),
                             [&](size_t axis, int64_t i) { return place(axis, i * window.strides[axis]); });
  }

  template <class T>
  void fill(const T* image, T* frame, int64_t step) const {
    for (size_t row = 0; row < imageRows.size() && !columns.empty(); ++row) {
      const T* from = image + imageRows[row];
      T* to = frame + frameRows[row];
      if (step == 1) {
        std::copy_n(from, columns.size(), to + columns.front());
      } else {
        for (const int64_t column : columns) to[column] = *from++;
      }
    }
  }

  int64_t size = 0;
  Dims imageRows;
  Dims frameRows;
  Dims columns;
  Dims taps;
  Dims resultRows;
};

// `padding` stands for the pixels outside the image.
template <class T>
Tensor swept(const Tensor& x, const Window& window, const Tensor& weights, const Tensor& starts, T padding) {
  Tensor y = allocate<T>(part(x.dims(), 0, 2) + window.positions);
  if (y.count() == 0) return y;
  const Frame frame(window, y.type());
  const int64_t pixels = product(window.image);
  const int64_t positions = product(window.positions);
  const int64_t taps = std::ssize(frame.taps);
  parallelFor(y.count() / positions, pixels + positions * taps / 4, [&](int64_t begin, int64_t end) {
    std::vector<T> framed(frame.size + Sweep<T>::overrun, padding);
    for (int64_t plane = begin; plane < end; ++plane) {
      frame.fill(&x.as<T>()[plane * pixels], framed.data(), window.step());
      routines<T>().sweep({std::ssize(frame.resultRows), window.positions.back(), taps, frame.resultRows.data(),
                           frame.taps.data(), framed.data(),
                           weights.count() > 0 ? &weights.as<T>()[plane * taps % weights.count()] : nullptr,
                           starts.as<T>()[plane % starts.count()], &y.mutableAs<T>()[plane * positions]});
    }
  });
  return y;
}

}  // namespace

Tensor weightedSums(const Tensor& x, const Window& window, const Tensor& weights, const Tensor& bias) {
  return withRealCarrier(x.type(), [&]<class T>(T) {
    return swept<T>(converted<T>(x), window, converted<T>(weights), converted<T>(bias), 0);
  });
}

Tensor maxima(const Tensor& x, const Window& window) {
  return withRealCarrier(x.type(), [&]<class T>(T) {
    return swept<T>(converted<T>(x), window, {}, scalarOf(-INFINITY, elementTypeOf<T>), -INFINITY);
  });
}

}  // namespace onnxscope::eigen
