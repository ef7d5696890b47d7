#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

// Up to two axes of a tensor, at one position on the others. Its elements are numbered row by row.
struct Slice {
  static constexpr int noAxis = -1;

  Tensor tensor;
  int rowAxis = noAxis;
  int columnAxis = noAxis;
  Dims position;  // One entry per axis. Those of the two axes above do not count.

  // Along the last two axes that are longer than 1.
  static Slice of(Tensor tensor);

  int64_t rows() const { return tensor.count() == 0 ? 0 : rowAxis == noAxis ? 1 : tensor.dims()[rowAxis]; }
  int64_t columns() const { return tensor.count() == 0 ? 0 : columnAxis == noAxis ? 1 : tensor.dims()[columnAxis]; }
  int64_t count() const { return rows() * columns(); }
  bool shows(int axis) const { return axis == rowAxis || axis == columnAxis; }

  // The index in the tensor.
  int64_t index(int64_t row, int64_t column) const;
  // Fills `out` with the elements from `first` on.
  void read(int64_t first, std::span<double> out) const;
};

}  // namespace onnxscope
