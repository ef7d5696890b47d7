#pragma once

#include "providers/eigen/compute/buffers.h"
#include "providers/eigen/compute/shape.h"

// Rearranging elements. It goes by their size alone, so one copy of the code serves every type.
// Axes and indices must have been checked.
namespace onnxscope::eigen {

// Copies runs of elements from one tensor to another, and rejects two of different types.
class Copier {
 public:
  Copier(const Tensor& from, Tensor& to);
  void operator()(int64_t from, int64_t to, int64_t count = 1, int64_t fromStep = 1, int64_t toStep = 1) const;

 private:
  const std::byte* from_;
  std::byte* to_;
  int width_;  // 0 for strings.
};

// The elements of `x` at `start` plus the multiples of `strides`.
Tensor strided(const Tensor& x, Dims dims, const Dims& strides, int64_t start = 0);
// Writes `x` into `target`, with its first element at the flat index `start`.
void paste(const Tensor& x, Tensor& target, int64_t start);

Tensor broadcastTo(const Tensor& x, const Dims& dims);
Tensor permuted(const Tensor& x, const Dims& permutation);
Tensor axisMoved(const Tensor& x, int from, int to);
Tensor sliced(const Tensor& x, int axis, int64_t begin, int64_t count);
// Position `index` of an axis, without that axis.
Tensor picked(const Tensor& x, int axis, int64_t index);
Tensor taken(const Tensor& x, int axis, const Dims& indices);
// The elements at these flat indices.
Tensor takenFlat(const Tensor& x, const Dims& indices, Dims dims);
// `condition ? a : b`, broadcast.
Tensor selected(const Tensor& condition, const Tensor& a, const Tensor& b);

// These reject parts that do not fit together.
Tensor concatenated(const std::vector<Tensor>& parts, int axis);
Tensor stacked(std::vector<Tensor> parts, int axis);
std::vector<Tensor> splitInto(const Tensor& x, int axis, const Dims& sizes);

}  // namespace onnxscope::eigen
