#include "providers/eigen/kernels/window.h"

#include <algorithm>

namespace onnxscope::eigen {
namespace {

// Far beyond any real model, and small enough that no product of two overflows.
constexpr int64_t largestSetting = int64_t{1} << 24;

Dims checkedSetting(const char* name, Dims values, size_t count, int64_t least) {
  require(values.size() == count, "{} is {}, but must have {} entries for this input", name, values, count);
  for (const int64_t value : values) {
    require(value >= least && value <= largestSetting, "{} is {}, but its entries must be from {} to {}", name, values,
            least, largestSetting);
  }
  return values;
}

// Advances a position in row-major order over the first `axes` axes.
void advance(Dims& position, const Dims& dims, size_t axes) {
  while (axes-- > 0 && ++position[axes] == dims[axes]) position[axes] = 0;
}

}  // namespace

std::string_view autoPadOf(const Call& call) {
  return call.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

Window Window::ofAttributes(const Call& call, Dims kernel) {
  const size_t rank = kernel.size();
  require(rank > 0, "the kernel must have at least one axis");
  const Dims pads = checkedSetting("pads", call.integers("pads", Dims(2 * rank)), 2 * rank, 0);
  const bool padded = autoPadOf(call) == "NOTSET";
  require(product(kernel) <= largestSetting, "the kernel {} has more than {} elements", kernel, largestSetting);
  return {.kernel = checkedSetting("the kernel", std::move(kernel), rank, 1),
          .strides = checkedSetting("strides", call.integers("strides", Dims(rank, 1)), rank, 1),
          .dilations = checkedSetting("dilations", call.integers("dilations", Dims(rank, 1)), rank, 1),
          .padBefore = padded ? part(pads, 0, rank) : Dims(rank),
          .padAfter = padded ? part(pads, rank) : Dims(rank)};
}

Window Window::over(const Call& call, Dims image, Dims kernel) {
  require(kernel.size() == image.size(), "the kernel {} must have as many axes as the image {}", kernel, image);
  Window window = ofAttributes(call, std::move(kernel));
  window.image = std::move(image);
  const std::string_view autoPad = autoPadOf(call);
  const bool roundsUp = autoPad == "NOTSET" && call.flag("ceil_mode");
  for (size_t axis = 0; axis < window.image.size(); ++axis) {
    const int64_t size = window.image[axis];
    const int64_t stride = window.strides[axis];
    if (autoPad.starts_with("SAME")) {
      window.splitPadding(axis, (ceilDivide(size, stride) - 1) * stride + window.extent(axis) - size,
                          autoPad == "SAME_UPPER");
    }
    const int64_t padded = checkedSum(size, window.padBefore[axis] + window.padAfter[axis]);
    const int64_t slack = padded - window.extent(axis);
    require(size > 0 && slack > (roundsUp ? -stride : -1),
            "the kernel spans {} on axis {}, where the image {} has only {} with its padding", window.extent(axis),
            axis + 2, window.image, size > 0 ? padded : 0);
    int64_t last = roundsUp ? ceilDivide(slack, stride) : slack / stride;
    // Rounding up never adds a position that starts in the padding.
    if (roundsUp && last * stride >= size + window.padBefore[axis]) --last;
    window.positions.push_back(last + 1);
  }
  return window;
}

void Window::splitPadding(size_t axis, int64_t total, bool moreAtEnd) {
  total = std::max<int64_t>(total, 0);
  padBefore[axis] = moreAtEnd ? total / 2 : total - total / 2;
  padAfter[axis] = total - padBefore[axis];
}

std::vector<Run> Window::runs(int64_t begin, int64_t end) const {
  const size_t last = image.size() - 1;
  const Dims imageStrides = stridesOf(image);
  const Dims first = positionOf(begin, positions);
  std::vector<Run> result;
  Dims tap(image.size());
  Dims position;
  for (int64_t tapNumber = 0, taps = product(kernel); tapNumber < taps; ++tapNumber, advance(tap, kernel, last + 1)) {
    position = first;
    for (int64_t at = 0; at < end - begin; position[last] = 0, advance(position, positions, last)) {
      const auto coordinate = [&](size_t axis) {
        return position[axis] * strides[axis] + tap[axis] * dilations[axis] - padBefore[axis];
      };
      const int64_t count = std::min(positions[last] - position[last], end - begin - at);
      const int64_t x = coordinate(last);
      const int64_t enters = std::clamp<int64_t>(ceilDivide(-x, step()), 0, count);
      int64_t leaves = std::clamp(ceilDivide(image[last] - x, step()), enters, count);
      int64_t pixel = x + enters * step();
      for (size_t axis = 0; axis < last; ++axis) {
        if (coordinate(axis) < 0 || coordinate(axis) >= image[axis]) leaves = enters;
        pixel += coordinate(axis) * imageStrides[axis];
      }
      if (enters > 0) result.push_back({tapNumber, at, enters, -1});
      if (leaves > enters) result.push_back({tapNumber, at + enters, leaves - enters, pixel});
      if (count > leaves) result.push_back({tapNumber, at + leaves, count - leaves, -1});
      at += count;
    }
  }
  return result;
}

}  // namespace onnxscope::eigen
