#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope::eigen {

// Rejects a negative size, and a tensor past the limits, as the functions below do too. Returns the size in bytes.
int64_t requireWithinLimits(ElementType type, const Dims& dims);

Tensor allocate(ElementType type, Dims dims);
Tensor zeros(ElementType type, Dims dims);

template <class T>
Tensor allocate(Dims dims) {
  return allocate(elementTypeOf<T>, std::move(dims));
}

// A tensor to write a result of the same type and shape to: `input` itself if nothing else holds its elements.
Tensor reuseOrAllocate(const Tensor& input);

// While one exists, large buffers that are freed serve later allocations, since fresh pages cost more to touch than
// most kernels do to run. They go back to the system when it ends.
class BufferRecycling {
 public:
  BufferRecycling();
  ~BufferRecycling();
  BufferRecycling(const BufferRecycling&) = delete;
  BufferRecycling& operator=(const BufferRecycling&) = delete;
};

}  // namespace onnxscope::eigen
