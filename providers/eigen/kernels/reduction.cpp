#include "providers/eigen/kernels/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

template <class T>
using Accumulator = std::conditional_t<std::is_floating_point_v<T>, double, T>;

template <class T, class Function>
Accumulator<T> fold(std::span<const T> row, Accumulator<T> result, Function function) {
  for (const T value : row) result = function(result, value);
  return result;
}

template <class T>
Accumulator<T> reduceRow(Reduction reduction, std::span<const T> row) {
  using A = Accumulator<T>;
  using Limits = std::numeric_limits<A>;
  constexpr bool real = std::is_floating_point_v<T>;
  switch (reduction) {
    case Reduction::Mean: return real || !row.empty() ? reduceRow(Reduction::Sum, row) / static_cast<A>(row.size()) : 0;
    case Reduction::Product: return fold(row, 1, [](A all, A x) { return all * x; });
    case Reduction::Max:
      return fold(row, real ? -Limits::infinity() : Limits::min(),
                  [](A best, A x) { return x > best || std::isnan(x) ? x : best; });
    case Reduction::Min:
      return fold(row, real ? Limits::infinity() : Limits::max(),
                  [](A best, A x) { return x < best || std::isnan(x) ? x : best; });
    case Reduction::L1: return fold(row, 0, [](A all, A x) { return x > 0 ? all + x : all - x; });
    default: break;
  }
  if constexpr (real) {
    switch (reduction) {
      case Reduction::Sum: return routines<T>().sum(row.data(), std::ssize(row));
      case Reduction::SumSquare: return routines<T>().squaredDistance(row.data(), 0, std::ssize(row));
      case Reduction::L2: return std::sqrt(reduceRow(Reduction::SumSquare, row));
      case Reduction::LogSum: return std::log(reduceRow(Reduction::Sum, row));
      default:
        const double top = reduceRow(Reduction::Max, row);
        if (!std::isfinite(top)) return top;
        return top + std::log(fold(row, 0, [top](A all, A x) { return all + std::exp(x - top); }));
    }
  } else {
    return fold(row, 0, [=](A all, A x) { return all + (reduction == Reduction::Sum ? x : x * x); });
  }
}

// What a maximum or a minimum of nothing is, in a type narrower than its carrier.
Tensor boundOf(ElementType type, bool lowest) {
  if (type == ElementType::Bool) return scalarOf(lowest ? 0 : 1, type);
  const int64_t top = isSigned(type) ? INT64_MAX >> (64 - bitWidth(type)) : -1;
  return converted(integerTensor({lowest ? ~top : top}, {}), type);
}

void reduce(Call& call, Reduction reduction) {
  const Tensor& x = call.input(0);
  Dims axes = checkedAxes(call.listOrAttribute(1, "axes").value_or(Dims{}), x.rank());
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = upTo(x.rank());
  const Tensor y = reduced(reduction, x, axes, call.flag("keepdims", true));
  if (x.count() == 0 && !isFloating(x.type()) && (reduction == Reduction::Max || reduction == Reduction::Min)) {
    return call.output(broadcastTo(boundOf(x.type(), reduction == Reduction::Max), y.dims()));
  }
  call.output(y, x.type());
}

template <Reduction Kind>
void reduce(Call& call) {
  reduce(call, Kind);
}

template <class T>
void accumulateRow(const T* x, T* y, int64_t count, int64_t step, bool multiply, bool exclusive) {
  T total = multiply ? 1 : 0;
  for (int64_t i = 0; i < count; ++i) {
    const T next = multiply ? total * x[i * step] : total + x[i * step];
    y[i * step] = exclusive ? total : next;
    total = next;
  }
}

void accumulate(Call& call, bool multiply) {
  const Tensor& input = call.input(0);
  const int axis = checkedAxis(call.single(1).integer(0), input.rank());
  const int last = input.rank() - 1;
  const bool reverse = call.flag("reverse");
  const bool exclusive = call.flag("exclusive");
  const Tensor x = converted(axisMoved(input, axis, last), carrierOf(input.type()));
  Tensor y = allocate(x.type(), x.dims());
  const int64_t length = x.dims().back();
  withCarrier(x.type(), [&]<class T>(T) {
    for (int64_t row = 0; row < x.count(); row += length) {
      const int64_t first = reverse ? row + length - 1 : row;
      accumulateRow(&x.as<T>()[first], &y.mutableAs<T>()[first], length, reverse ? -1 : 1, multiply, exclusive);
    }
  });
  call.output(axisMoved(y, last, axis), input.type());
}

constexpr NamedKernel reductionTable[] = {
    {"CumProd", [](Call& call) { accumulate(call, true); }},
    {"CumSum", [](Call& call) { accumulate(call, false); }},
    {"ReduceL1", reduce<Reduction::L1>},
    {"ReduceL2", reduce<Reduction::L2>},
    {"ReduceLogSum", reduce<Reduction::LogSum>},
    {"ReduceLogSumExp", reduce<Reduction::LogSumExp>},
    {"ReduceMax", reduce<Reduction::Max>},
    {"ReduceMean", reduce<Reduction::Mean>},
    {"ReduceMin", reduce<Reduction::Min>},
    {"ReduceProd", reduce<Reduction::Product>},
    {"ReduceSum", reduce<Reduction::Sum>},
    {"ReduceSumSquare", reduce<Reduction::SumSquare>},
};

}  // namespace

Tensor reduced(Reduction reduction, const Tensor& x, const Dims& axes, bool keepDims) {
  Dims kept;
  Dims dropped;
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool keep = std::ranges::find(axes, axis) == axes.end();
    (keep ? kept : dropped).push_back(axis);
    if (keep || keepDims) dims.push_back(keep ? x.dims()[axis] : 1);
  }
  const bool needsReals =
      reduction == Reduction::L2 || reduction == Reduction::LogSum || reduction == Reduction::LogSumExp;
  const ElementType type = needsReals ? realCarrierOf(x.type()) : carrierOf(x.type());
  const Tensor rows = converted(permuted(x, kept + dropped), type);
  Tensor result = allocate(type, dims);
  const int64_t length = product(rows.dims(), kept.size());
  parallelFor(result.count(), length, [&](int64_t begin, int64_t end) {
    withCarrier(type, [&]<class T>(T) {
      for (int64_t i = begin; i < end; ++i) {
        result.mutableAs<T>()[i] = static_cast<T>(reduceRow(reduction, rows.as<T>().subspan(i * length, length)));
      }
    });
  });
  return converted(result, carrierOf(x.type()));
}

KernelTable reductionKernels() { return reductionTable; }

}  // namespace onnxscope::eigen
