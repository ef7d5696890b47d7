#include "providers/eigen/compute/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"

namespace onnxscope::eigen {
namespace {

template <class T>
Tensor combinedIntegers(BinaryOp op, const Tensor& a, const Tensor& b) {
  if (op == BinaryOp::Div && a.count() > 0) requireNoZero(b);
  return zipped<T>(a, b, [op](T x, T y) -> T {
    switch (op) {
      case BinaryOp::Add: return x + y;
      case BinaryOp::Sub: return x - y;
      case BinaryOp::Mul: return x * y;
      case BinaryOp::Max: return std::max(x, y);
      case BinaryOp::Min: return std::min(x, y);
      case BinaryOp::Leak: return x > 0 ? x : x * y;
      // The processor traps on the lowest number divided by -1.
      default: return std::is_signed_v<T> && y == T(-1) ? -x : x / y;
    }
  });
}

template <class T>
Tensor combinedReals(BinaryOp op, const Tensor& a, const Tensor& b) {
  const auto combine = routines<T>().combine;
  const auto combineRow = [&](const void* x, const void* y, void* out, const Row& row) {
    combine(op, static_cast<const T*>(x) + row.start[0], row.step[0], static_cast<const T*>(y) + row.start[1],
            row.step[1], static_cast<T*>(out) + row.start[2], row.count);
  };
  return zipRows(a, b, a.type(), combineRow, a.isUnique());
}

template <class T>
void multiplyBlock(const Product<T>& p) {
  for (int64_t row = 0; row < p.rows; ++row) std::fill_n(p.c + row * p.cStride, p.columns, T{});
  if constexpr (std::is_floating_point_v<T>) {
    routines<T>().multiply(p);
  } else {
    for (int64_t row = 0; row < p.rows; ++row) {
      for (int64_t k = 0; k < p.depth; ++k) {
        const T factor = p.a[row * p.aStride + k];
        for (int64_t i = 0; i < p.columns; ++i) p.c[row * p.cStride + i] += factor * p.b[k * p.bStride + i];
      }
    }
  }
}

// One of `blocks` parts of a product, cut across its longer side at multiples of the width of Eigen's kernel.
template <class T>
Product<T> blockOf(Product<T> p, int64_t block, int64_t blocks) {
  constexpr int64_t kernelWidth = 24;
  const bool byRows = p.rows > p.columns;
  int64_t& length = byRows ? p.rows : p.columns;
  const auto edge = [&](int64_t i) {
    return std::min(length, ceilDivide(length, kernelWidth) * i / blocks * kernelWidth);
  };
  const int64_t begin = edge(block);
  length = edge(block + 1) - begin;
  p.c += byRows ? begin * p.cStride : begin;
  if (byRows) {
    p.a += begin * p.aStride;
  } else {
    p.b += p.bTransposed ? begin * p.bStride : begin;
  }
  return p;
}

template <class T>
void multiplyAll(const Tensor& a, const Tensor& b, bool bTransposed, Tensor& result) {
  const Dims batch = part(result.dims(), 0, result.rank() - 2);
  const int64_t columns = result.dims().back();
  const int64_t depth = a.dims().back();
  // With one matrix on the right, the whole batch on the left is one tall matrix.
  const bool tall = b.count() == depth * columns;
  const int64_t rows = tall ? a.count() / depth : a.dims()[a.rank() - 2];
  const int64_t products = tall ? 1 : product(batch);
  const int64_t blocks = ceilDivide(threadCount(), products);
  const auto matrixAt = [&](const Tensor& x, int64_t index) {
    const Dims strides = broadcastStrides(x.dims(), result.rank());
    const T* matrix = x.as<T>().data();
    for (size_t i = batch.size(); i-- > 0; index /= batch[i]) matrix += index % batch[i] * strides[i];
    return matrix;
  };
  parallelFor(products * blocks, rows * columns * depth / blocks / 8, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t index = task / blocks;
      const Product<T> whole{rows,
                             columns,
                             depth,
                             matrixAt(a, index),
                             depth,
                             matrixAt(b, index),
                             b.dims().back(),
                             result.mutableAs<T>().data() + index * rows * columns,
                             columns,
                             bTransposed};
      const Product<T> block = blockOf(whole, task % blocks, blocks);
      if (block.rows > 0 && block.columns > 0) multiplyBlock(block);
    }
  });
}

}  // namespace

ElementType carrierOf(ElementType type) {
  if (isFloating(type)) return realCarrierOf(type);
  return type == ElementType::UInt64 ? type : ElementType::Int64;
}

ElementType realCarrierOf(ElementType type) {
  return isFloating(type) && type != ElementType::Float64 ? ElementType::Float32 : ElementType::Float64;
}

Tensor converted(const Tensor& x, ElementType type) { return x.type() == type ? x : orReject(x.cast(type)); }

Tensor roundedAndSaturated(const Tensor& x, ElementType type) {
  const double low = isSigned(type) ? -std::ldexp(1, bitWidth(type) - 1) : 0;
  const double high = low + std::ldexp(1, bitWidth(type)) - 1;
  return mapped(x, type, [=](double value) { return value > low ? std::nearbyint(std::min(value, high)) : low; });
}

Tensor scalarOf(double value, ElementType type) { return converted(Tensor::of<double>({}, {value}), type); }

Tensor integerTensor(const Dims& values, Dims dims) { return Tensor::of(std::move(dims), values); }

Tensor integerList(const Dims& values) { return integerTensor(values, {std::ssize(values)}); }

Tensor mapped(const Tensor& x, ElementType type, FunctionRef<double(double)> function) {
  const auto apply = [&]<class T>(T) {
    const Tensor input = converted<T>(x);
    Tensor result = reuseOrAllocate(input);
    const T* from = input.as<T>().data();
    T* to = result.mutableAs<T>().data();
    parallelFor(x.count(), 10, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) to[i] = static_cast<T>(function(from[i]));
    });
    return converted(result, type);
  };
  return realCarrierOf(type) == realCarrierOf(x.type()) ? withRealCarrier(type, apply) : apply(0.);
}

Tensor mapped(UnaryOp op, const Tensor& x) {
  Tensor y = reuseOrAllocate(x);
  parallelFor(x.count(), 2, [&](int64_t begin, int64_t end) {
    simd().map(op, x.as<float>().data() + begin, y.mutableAs<float>().data() + begin, end - begin);
  });
  return y;
}

Tensor zipRows(const Tensor& a, const Tensor& b, ElementType type, RowFunction function, bool reuse) {
  const Dims dims = broadcastDims(a.dims(), b.dims());
  Tensor result = reuse && dims == a.dims() ? a : allocate(type, dims);
  forEachRow(dims, {broadcastStrides(a.dims(), dims.size()), broadcastStrides(b.dims(), dims.size()), stridesOf(dims)},
             [&](const Row& row) {
               function(a.as<char>().data(), b.as<char>().data(), result.mutableAs<char>().data(), row);
             });
  return result;
}

Tensor combined(BinaryOp op, Tensor a, const Tensor& b) {
  const ElementType type = a.type();
  const auto compute = [&]<class T>(T) {
    a = converted<T>(a);
    if constexpr (std::is_floating_point_v<T>) {
      return combinedReals<T>(op, a, converted<T>(b));
    } else {
      return combinedIntegers<T>(op, a, converted<T>(b));
    }
  };
  return converted(withCarrier(type, compute), type);
}

void requireNoZero(const Tensor& divisor) {
  const Tensor values = converted(divisor, carrierOf(divisor.type()));
  for (int64_t i = 0; i < values.count(); ++i) {
    if (values.as<int64_t>()[i] != 0) continue;
    if (values.rank() == 0) reject("integer division by zero: the divisor is 0");
    reject("integer division by zero: element {} of the divisor {} is 0", positionOf(i, values.dims()), values.dims());
  }
}

Tensor matrixProduct(const Tensor& a, const Tensor& b, bool bTransposed) {
  const ElementType type = carrierOf(a.type());
  if (bTransposed && type != ElementType::Float32) return matrixProduct(a, axisMoved(b, b.rank() - 2, b.rank() - 1));
  const Dims dims = broadcastDims(part(a.dims(), 0, a.rank() - 2), part(b.dims(), 0, b.rank() - 2)) +
                    Dims{a.dims()[a.rank() - 2], b.dims()[b.rank() - (bTransposed ? 2 : 1)]};
  if (a.count() == 0 || b.count() == 0) return zeros(type, dims);
  Tensor result = allocate(type, dims);
  const auto multiply = type == ElementType::Float32   ? multiplyAll<float>
                        : type == ElementType::Float64 ? multiplyAll<double>
                                                       : multiplyAll<uint64_t>;
  multiply(converted(a, type), converted(b, type), bTransposed, result);
  return result;
}

}  // namespace onnxscope::eigen
