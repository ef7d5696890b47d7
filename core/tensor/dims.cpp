#include "core/tensor/dims.h"

#include <fmt/format.h>

namespace onnxscope {

std::optional<int64_t> elementCount(const Dims& dims) {
  // A zero does not excuse the other sizes, so that the strides of an empty tensor cannot overflow either.
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : dims) {
    if (size < 0 || (size > 0 && __builtin_mul_overflow(product, size, &product))) return std::nullopt;
    empty |= size == 0;
  }
  return empty ? 0 : product;
}

std::string dimsText(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }
std::string compactDimsText(const Dims& dims) {
  return dims.empty() ? "scalar" : fmt::format("{}", fmt::join(dims, "×"));
}

}  // namespace onnxscope
