#pragma once

#include <array>

#include "core/tensor/transpose.h"
#include "providers/eigen/compute/function_ref.h"
#include "providers/eigen/compute/reject.h"

// Checked arithmetic on shapes, and the walk over a tensor that most kernels share.
namespace onnxscope::eigen {

// These reject a result that overflows.
int64_t checkedSum(int64_t a, int64_t b);
int64_t checkedProduct(int64_t a, int64_t b);
int64_t product(const Dims& dims, size_t begin = 0, size_t end = SIZE_MAX);

inline int64_t ceilDivide(int64_t a, int64_t positive) { return a / positive + (a % positive > 0); }
// Rejects NaN, and a number that is no size.
int64_t sizeFrom(double number);

Dims part(const Dims& dims, size_t begin, size_t end = SIZE_MAX);
Dims operator+(Dims first, const Dims& second);
Dims with(Dims dims, int axis, int64_t size);
Dims without(Dims dims, int axis);
Dims inserted(Dims dims, int axis, int64_t size);
// 0, 1, ..., count - 1.
Dims upTo(int64_t count);

// Negative ones count from the end. They reject what is out of range or repeated.
int checkedAxis(int64_t axis, int rank);
Dims checkedAxes(Dims axes, int rank);

// Rejects shapes that do not broadcast, naming the axis.
Dims broadcastDims(const Dims& a, const Dims& b);
bool broadcastsTo(const Dims& dims, const Dims& target);
// For reading a tensor as if it had been broadcast to `rank` axes.
Dims broadcastStrides(const Dims& dims, size_t rank);

// Elements that lie at even steps in each of up to four operands.
struct Row {
  int64_t count = 1;
  std::array<int64_t, 4> start{};
  std::array<int64_t, 4> step{};
};

// Covers `dims` with rows that are as long as the operands' strides allow, on several threads and in no order.
void forEachRow(const Dims& dims, std::initializer_list<Dims> strides, FunctionRef<void(const Row&)> visit,
                int64_t costPerElement = 1);

}  // namespace onnxscope::eigen
