#pragma once

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {

// Neighbouring positions of a window for which one tap of the kernel lands in one row of the image.
struct Run {
  int64_t tap;
  int64_t position;  // Counted from the first position that was asked for.
  int64_t count;
  int64_t pixel;  // Where the first lands, the others following at Window::step(); negative in the padding.
};

// A kernel that slides over the spatial axes of an image: what convolution, pooling and their inverses share.
struct Window {
  Dims image;
  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims padBefore;
  Dims padAfter;
  Dims positions;  // Where the kernel stops, per axis: the output of a convolution, the input of a transposed one.

  // Reads strides, dilations and pads, and leaves `image` and `positions` empty.
  static Window ofAttributes(const Call& call, Dims kernel);
  // Also applies auto_pad and ceil_mode, and finds the positions.
  static Window over(const Call& call, Dims image, Dims kernel);

  int64_t extent(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  int64_t step() const { return strides.back(); }
  // Shares padding between the two ends of an axis.
  void splitPadding(size_t axis, int64_t total, bool moreAtEnd);
  // For the positions from `begin` to `end`, in the order of the taps.
  std::vector<Run> runs(int64_t begin, int64_t end) const;
};

std::string_view autoPadOf(const Call& call);

// The inverse of im2col for one channel: adds `columns`, which has a row per tap, to the image.
template <class T>
void addColumns(const std::vector<Run>& runs, int64_t step, const T* columns, int64_t rowLength, T* image) {
  for (const Run run : runs) {
    if (run.pixel < 0) continue;
    const T* from = columns + run.tap * rowLength + run.position;
    for (int64_t i = 0; i < run.count; ++i) image[run.pixel + i * step] += from[i];
  }
}

}  // namespace onnxscope::eigen
