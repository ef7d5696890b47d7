#include "providers/api/tensor_parts.h"

#include <algorithm>

namespace onnxscope {
namespace {

// Calls copy(index in the whole, index in the part, count) for each stretch of elements that is unbroken in both.
template <class Copy>
void forStretches(const Tensor& whole, const Tensor& part, size_t axis, int64_t begin, Copy copy) {
  if (part.count() == 0) return;
  const int64_t inner = *elementCount({part.dims().begin() + axis + 1, part.dims().end()});
  const int64_t length = part.dims()[axis] * inner;
  for (int64_t i = 0; i < part.count() / length; ++i)
    copy((i * whole.dims()[axis] + begin) * inner, i * length, length);
}

void copyElements(const Tensor& from, int64_t source, Tensor& to, int64_t target, int64_t count) {
  if (from.type() == ElementType::String) {
    std::copy_n(&from.as<std::string>()[source], count, &to.mutableAs<std::string>()[target]);
  } else {
    const int64_t width = elementBytes(from.type());
    std::copy_n(&from.bytes()[source * width], count * width, &to.mutableBytes()[target * width]);
  }
}

}  // namespace

Result<Tensor> partOf(const Tensor& whole, size_t axis, int64_t begin, int64_t count) {
  Dims dims = whole.dims();
  dims[axis] = count;
  Result<Tensor> part = Tensor::allocate(whole.type(), std::move(dims));
  if (!part) return part;
  forStretches(whole, *part, axis, begin,
               [&](int64_t inWhole, int64_t inPart, int64_t n) { copyElements(whole, inWhole, *part, inPart, n); });
  return part;
}

void placePart(const Tensor& part, Tensor& whole, size_t axis, int64_t begin) {
  forStretches(whole, part, axis, begin,
               [&](int64_t inWhole, int64_t inPart, int64_t n) { copyElements(part, inPart, whole, inWhole, n); });
}

}  // namespace onnxscope
