#include "core/tensor/transpose.h"

namespace onnxscope {

Dims stridesOf(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * dims[axis - 1];
  return strides;
}

Dims positionOf(int64_t index, const Dims& dims) {
  Dims position(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) position[axis] = index % dims[axis];
  return position;
}

Result<Tensor> transposed(const Tensor& tensor, const std::vector<int>& order) {
  const Dims strides = stridesOf(tensor.dims());
  Dims dims;
  for (const int axis : order) dims.push_back(tensor.dims()[axis]);
  auto result = Tensor::allocate(tensor.type(), dims);
  if (!result) return result;

  const size_t width = elementBytes(tensor.type());
  const std::byte* in = tensor.bytes().data();
  std::byte* out = result->mutableBytes().data();
  Dims position(dims.size(), 0);
  for (int64_t to = 0, from = 0; to < tensor.count(); ++to) {
    if (tensor.type() == ElementType::String) {
      result->mutableAs<std::string>()[to] = tensor.as<std::string>()[from];
    } else {
      std::memcpy(out + to * width, in + from * width, width);
    }
    for (size_t axis = dims.size(); axis-- > 0;) {
      from += strides[order[axis]];
      if (++position[axis] < dims[axis]) break;
      from -= strides[order[axis]] * dims[axis];
      position[axis] = 0;
    }
  }
  return result;
}

}  // namespace onnxscope
