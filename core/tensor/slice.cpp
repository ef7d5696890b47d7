#include "core/tensor/slice.h"

#include "core/tensor/convert.h"

namespace onnxscope {

Slice Slice::of(Tensor tensor) {
  Slice slice{.tensor = std::move(tensor)};
  slice.position.resize(slice.tensor.rank());
  for (int axis = 0; axis < slice.tensor.rank(); ++axis) {
    if (slice.tensor.dims()[axis] == 1) continue;
    slice.rowAxis = slice.columnAxis;
    slice.columnAxis = axis;
  }
  return slice;
}

int64_t Slice::index(int64_t row, int64_t column) const {
  int64_t flat = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    flat = flat * tensor.dims()[axis] + (axis == rowAxis ? row : axis == columnAxis ? column : position[axis]);
  }
  return flat;
}

void Slice::read(int64_t first, std::span<double> out) const {
  const int64_t width = columns();
  const int64_t origin = index(0, 0);
  const int64_t rowStep = index(1, 0) - origin;
  const int64_t columnStep = index(0, 1) - origin;
  if (columnStep == 1 && (rows() == 1 || rowStep == width)) return readNumbers(tensor, origin + first, out);

  const size_t size = elementBytes(tensor.type());
  std::vector<std::byte> gathered(out.size() * size);
  int64_t row = first / width;
  int64_t column = first % width;
  for (size_t i = 0; i < out.size(); ++i) {
    std::memcpy(&gathered[i * size], &tensor.bytes()[(origin + row * rowStep + column * columnStep) * size], size);
    if (++column == width) {
      column = 0;
      ++row;
    }
  }
  convertElements(tensor.type(), gathered.data(), ElementType::Float64, out.data(), out.size());
}

}  // namespace onnxscope
