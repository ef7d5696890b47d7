#include "providers/eigen/kernels/matrix.h"

#include <algorithm>
#include <cmath>

namespace onnxscope::eigen {
namespace {

void requireSameDepth(const Call& call, int aAxis, size_t bSlot, int bAxis) {
  const int64_t left = call.input(0).dims()[aAxis];
  const int64_t right = call.input(bSlot).dims()[bAxis];
  require(left == right, "the inner sizes must be equal, but axis {} of {} is {} and axis {} of {} is {}", aAxis,
          call.operand(0), left, bAxis, call.operand(bSlot), right);
}

void matMul(Call& call) { call.output(checkedMatMul(call, 1, call.input(0), call.input(1)), call.input(0).type()); }

Tensor scaled(Tensor x, double factor) {
  if (factor == 1) return x;
  const ElementType type = carrierOf(x.type());
  return converted(combined(BinaryOp::Mul, converted(x, realCarrierOf(type)), scalarOf(factor)), type);
}

void gemm(Call& call) {
  const Tensor& a = call.inputOfRank(0, 2);
  const Tensor& b = call.inputOfRank(1, 2);
  const bool transA = call.flag("transA");
  const bool transB = call.flag("transB");
  requireSameDepth(call, transA ? 0 : 1, 1, transB ? 1 : 0);
  Tensor y = scaled(matrixProduct(transA ? permuted(a, {1, 0}) : a, b, transB), call.real("alpha", 1));
  if (call.has(2)) {
    require(broadcastsTo(call.input(2).dims(), y.dims()), "{} must broadcast to the product, {}", call.operand(2),
            y.dims());
    const double beta = call.real("beta", 1);
    if (beta != 0) y = combined(BinaryOp::Add, std::move(y), scaled(call.input(2), beta));
  }
  call.output(y, a.type());
}

// By elimination with partial pivoting, which destroys the matrix.
double determinant(double* matrix, int64_t side) {
  double result = 1;
  for (int64_t k = 0; k < side && result != 0; ++k) {
    double* top = matrix + k * side;
    double* const end = matrix + side * side;
    double* pivot = top;
    for (double* row = top; row != end; row += side) {
      if (std::abs(row[k]) > std::abs(pivot[k])) pivot = row;
    }
    if (pivot != top) std::swap_ranges(top, top + side, pivot);
    result *= pivot == top ? top[k] : -top[k];
    for (double* row = top + side; row != end; row += side) {
      const double factor = row[k] / top[k];
      for (int64_t i = k; i < side; ++i) row[i] -= factor * top[i];
    }
  }
  return result;
}

void det(Call& call) {
  Tensor x = converted<double>(call.inputOfLeastRank(0, 2)).clone();
  const int64_t side = x.dims().back();
  require(x.dims()[x.rank() - 2] == side, "the last two axes of {} must be equal", call.operand(0));
  Tensor y = allocate<double>(part(x.dims(), 0, x.rank() - 2));
  for (int64_t i = 0; i < y.count(); ++i) {
    y.mutableAs<double>()[i] = determinant(x.mutableAs<double>().data() + i * side * side, side);
  }
  call.output(y, call.input(0).type());
}

constexpr NamedKernel matrixTable[] = {{"Det", det}, {"Gemm", gemm}, {"MatMul", matMul}};

}  // namespace

Tensor checkedMatMul(const Call& call, size_t bSlot, const Tensor& a, const Tensor& b) {
  requireSameDepth(call, call.inputOfLeastRank(0, 1).rank() - 1, bSlot,
                   std::max(call.inputOfLeastRank(bSlot, 1).rank() - 2, 0));
  for (int back = 3; back <= std::min(a.rank(), b.rank()); ++back) {
    const int64_t left = a.dims()[a.rank() - back];
    const int64_t right = b.dims()[b.rank() - back];
    require(left == right || left == 1 || right == 1,
            "the batch axes must broadcast, but axis {} of {} is {} and axis {} of {} is {}", a.rank() - back,
            call.operand(0), left, b.rank() - back, call.operand(bSlot), right);
  }
  const Tensor y =
      matrixProduct(a.rank() == 1 ? a.reshaped({1, a.count()}) : a, b.rank() == 1 ? b.reshaped({b.count(), 1}) : b);
  Dims dims = y.dims();
  if (a.rank() == 1) dims = without(dims, y.rank() - 2);
  if (b.rank() == 1) dims.pop_back();
  return y.reshaped(dims);
}

KernelTable matrixKernels() { return matrixTable; }

}  // namespace onnxscope::eigen
