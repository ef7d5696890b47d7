#include <algorithm>
#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

// Compares two elements of a tensor by their flat indices. NaN is above every number, so that the order is total.
class Order {
 public:
  explicit Order(const Tensor& x)
      : values_(x.type() == ElementType::String ? x : converted(x, carrierOf(x.type()))),
        compare_(x.type() == ElementType::String ? compare<std::string>
                                                 : withCarrier(x.type(), []<class T>(T) { return &compare<T>; })) {}

  // Negative, 0 or positive.
  int operator()(int64_t a, int64_t b) const { return compare_(values_, a, b); }

 private:
  template <class T>
  static int compare(const Tensor& values, int64_t a, int64_t b) {
    const T& x = values.as<T>()[a];
    const T& y = values.as<T>()[b];
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isunordered(x, y)) return int{std::isnan(x)} - int{std::isnan(y)};
    }
    return x < y ? -1 : y < x ? 1 : 0;
  }

  Tensor values_;
  int (*compare_)(const Tensor&, int64_t, int64_t);
};

// Puts the first `count` in order; equal ones by index.
void sortIndices(Dims& indices, int64_t count, FunctionRef<int(int64_t, int64_t)> compare) {
  std::partial_sort(indices.begin(), indices.begin() + count, indices.end(), [&](int64_t a, int64_t b) {
    const int order = compare(a, b);
    return order != 0 ? order < 0 : a < b;
  });
}

// The position of the extreme in each row of the last axis.
Dims extremePositions(const Tensor& rows, bool largest, bool last) {
  const Order order(rows);
  const int64_t length = rows.dims().back();
  const int sign = largest ? 1 : -1;
  Dims positions;
  for (int64_t row = 0; row < rows.count(); row += length) {
    int64_t best = row;
    for (int64_t i = row + 1; i < row + length; ++i) {
      if (sign * order(i, best) >= (last ? 0 : 1)) best = i;
    }
    positions.push_back(best - row);
  }
  return positions;
}

void argExtreme(Call& call, bool largest) {
  const Tensor& x = call.input(0);
  const int axis = call.axis(x.rank(), 0);
  require(x.dims()[axis] > 0, "axis {} of {} is empty, so no position can be chosen", axis, call.operand(0));
  const Dims positions = extremePositions(axisMoved(x, axis, x.rank() - 1), largest, call.flag("select_last_index"));
  call.output(
      integerTensor(positions, call.flag("keepdims", true) ? with(x.dims(), axis, 1) : without(x.dims(), axis)));
}

void hardmax(Call& call) {
  const Tensor& input = call.input(0);
  const bool flattens = call.opset < 13;
  int axis = call.axis(input.rank(), flattens ? 1 : -1);
  const Tensor x = flattens ? input.reshaped(part(input.dims(), 0, axis) + Dims{product(input.dims(), axis)}) : input;
  const Tensor rows = axisMoved(x, axis, x.rank() - 1);
  const Dims positions = extremePositions(rows, true, false);
  Tensor y = zeros(ElementType::Float32, rows.dims());
  for (size_t row = 0; row < positions.size(); ++row)
    y.mutableAs<float>()[row * rows.dims().back() + positions[row]] = 1;
  call.output(axisMoved(y, x.rank() - 1, axis).reshaped(input.dims()), input.type());
}

void topK(Call& call) {
  const Tensor& x = call.input(0);
  const int axis = call.axis(x.rank(), -1);
  const int last = x.rank() - 1;
  const int64_t length = x.dims()[axis];
  const int64_t k = call.opset < 10 ? call.integer("k") : call.single(1).integer(0);
  require(k >= 0 && k <= length, "k is {}, but must be from 0 to {}, the size of axis {} of {}", k, length, axis,
          call.operand(0));
  const Tensor rows = axisMoved(x, axis, last);
  const Order order(rows);
  const int sign = call.flag("largest", true) ? -1 : 1;
  Dims positions;
  Dims flat;
  for (int64_t row = 0; row < rows.count(); row += length) {
    Dims indices = upTo(length);
    sortIndices(indices, k, [&](int64_t a, int64_t b) { return sign * order(row + a, row + b); });
    for (int64_t i = 0; i < k; ++i) {
      positions.push_back(indices[i]);
      flat.push_back(row + indices[i]);
    }
  }
  const Dims dims = with(rows.dims(), last, k);
  call.output(0, axisMoved(takenFlat(rows, flat, dims), last, axis));
  call.output(1, axisMoved(integerTensor(positions, dims), last, axis));
}

void unique(Call& call) {
  const Tensor x = call.attribute("axis") ? call.input(0) : call.input(0).reshaped({call.input(0).count()});
  const int axis = call.axis(x.rank(), 0);
  const int64_t length = x.dims()[axis];
  const int64_t width = product(without(x.dims(), axis));
  const Order order(axisMoved(x, axis, 0));
  const auto compareSlices = [&](int64_t a, int64_t b) {
    for (int64_t i = 0; i < width; ++i) {
      if (const int result = order(a * width + i, b * width + i)) return result;
    }
    return 0;
  };
  Tensor inverse = allocate<int64_t>({length});
  const auto group = inverse.mutableAs<int64_t>();
  Dims sorted = upTo(length);
  sortIndices(sorted, length, compareSlices);
  Dims firsts;
  for (const int64_t index : sorted) {
    if (firsts.empty() || compareSlices(firsts.back(), index) != 0) firsts.push_back(index);
    group[index] = firsts.back();
  }
  if (!call.flag("sorted", true)) sortIndices(firsts, std::ssize(firsts), [](int64_t, int64_t) { return 0; });
  Dims placeOfFirst(length);
  for (int64_t i = 0; i < std::ssize(firsts); ++i) placeOfFirst[firsts[i]] = i;
  Dims counts(firsts.size());
  for (int64_t& entry : group) {
    entry = placeOfFirst[entry];
    ++counts[entry];
  }
  call.output(0, taken(x, axis, firsts));
  call.output(1, integerList(firsts));
  call.output(2, inverse);
  call.output(3, integerList(counts));
}

constexpr NamedKernel orderingTable[] = {
    {"ArgMax", [](Call& call) { argExtreme(call, true); }},
    {"ArgMin", [](Call& call) { argExtreme(call, false); }},
    {"Hardmax", hardmax},
    {"TopK", topK},
    {"Unique", unique},
};

}  // namespace

KernelTable orderingKernels() { return orderingTable; }

}  // namespace onnxscope::eigen
