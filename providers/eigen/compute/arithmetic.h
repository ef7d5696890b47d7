#pragma once

#include "providers/eigen/compute/movement.h"
#include "providers/eigen/compute/simd.h"

// Kernels compute in one of four carrier types: float, double, int64_t and uint64_t. Converting the result back to
// the node's type is what rounds float16 and bfloat16 after every node, and what makes narrow integers wrap around.
namespace onnxscope::eigen {

ElementType carrierOf(ElementType type);
// Float32 for the floating types that it can hold, otherwise Float64.
ElementType realCarrierOf(ElementType type);

// Shares the elements if `x` has that type already.
Tensor converted(const Tensor& x, ElementType type);

template <class T>
Tensor converted(const Tensor& x) {
  return converted(x, elementTypeOf<T>);
}

// These call `function` with a zero of the carrier type.
template <class Function>
auto withRealCarrier(ElementType type, Function function) {
  return realCarrierOf(type) == ElementType::Float32 ? function(0.F) : function(0.);
}

template <class Function>
auto withIntegerCarrier(ElementType type, Function function) {
  return type == ElementType::UInt64 ? function(uint64_t{}) : function(int64_t{});
}

template <class Function>
auto withCarrier(ElementType type, Function function) {
  return isFloating(type) ? withRealCarrier(type, function) : withIntegerCarrier(type, function);
}

// To an integer type: halves go to the even neighbour, and what does not fit to the nearest that does.
Tensor roundedAndSaturated(const Tensor& x, ElementType type);

Tensor scalarOf(double value, ElementType type = ElementType::Float64);
Tensor integerTensor(const Dims& values, Dims dims);
Tensor integerList(const Dims& values);

// A function of each element, computed in double and converted to `type`.
Tensor mapped(const Tensor& x, ElementType type, FunctionRef<double(double)> function);

// Of a float32 tensor, whose buffer it takes if nothing else holds that.
Tensor mapped(UnaryOp op, const Tensor& x);

using RowFunction = FunctionRef<void(const void* a, const void* b, void* out, const Row& row)>;
// Broadcasts `a` and `b`, and has `function` fill the result a row at a time. It may overwrite `a` if `reuse` is set.
Tensor zipRows(const Tensor& a, const Tensor& b, ElementType type, RowFunction function, bool reuse = false);

// A function of each pair of elements, which are held as T. The result has the type that the function returns.
template <class T, class Function>
Tensor zipped(const Tensor& a, const Tensor& b, Function function) {
  using R = decltype(function(T{}, T{}));
  return zipRows(a, b, elementTypeOf<R>, [&](const void* first, const void* second, void* result, const Row& row) {
    const T* x = static_cast<const T*>(first) + row.start[0];
    const T* y = static_cast<const T*>(second) + row.start[1];
    R* out = static_cast<R*>(result) + row.start[2];
    const Row steps = row;
    for (int64_t i = 0; i < steps.count; ++i) out[i] = function(x[i * steps.step[0]], y[i * steps.step[1]]);
  });
}

// Broadcasts. The result has the type of `a`, and takes its buffer if nothing else holds that.
Tensor combined(BinaryOp op, Tensor a, const Tensor& b);
// Rejects a divisor that holds a 0.
void requireNoZero(const Tensor& divisor);

// As numpy's matmul, for ranks of 2 and more whose inner sizes agree. The result has the carrier type of `a`.
Tensor matrixProduct(const Tensor& a, const Tensor& b, bool bTransposed = false);

}  // namespace onnxscope::eigen
