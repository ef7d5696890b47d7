#include "providers/eigen/compute/shape.h"

#include <algorithm>
#include <numeric>

#include "providers/eigen/compute/thread_pool.h"

namespace onnxscope::eigen {
namespace {

// Drops axes of size 1 and joins neighbours that every operand walks as one. The innermost axis comes first.
std::vector<Row> joinedAxes(const Dims& dims, std::initializer_list<Dims> strides) {
  std::vector<Row> axes;
  for (size_t i = dims.size(); i-- > 0;) {
    if (dims[i] == 1) continue;
    Row axis{.count = dims[i]};
    bool joins = !axes.empty();
    for (size_t k = 0; k < strides.size(); ++k) {
      axis.step[k] = strides.begin()[k][i];
      joins = joins && axis.step[k] == axes.back().step[k] * axes.back().count;
    }
    if (joins) {
      axes.back().count *= axis.count;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) axes.emplace_back();
  return axes;
}

}  // namespace

int64_t checkedSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "the size {} + {} is too large", a, b);
  return sum;
}

int64_t checkedProduct(int64_t a, int64_t b) {
  int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "the size {} × {} is too large", a, b);
  return result;
}

int64_t product(const Dims& dims, size_t begin, size_t end) {
  int64_t result = 1;
  for (size_t i = begin; i < std::min(end, dims.size()); ++i) result = checkedProduct(result, dims[i]);
  return result;
}

int64_t sizeFrom(double number) {
  require(number >= 0 && number < 0x1p62, "the result would have an axis of size {}", number);
  return static_cast<int64_t>(number);
}

Dims part(const Dims& dims, size_t begin, size_t end) {
  end = std::min(end, dims.size());
  return {dims.data() + std::min(begin, end), dims.data() + end};
}

Dims operator+(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Dims with(Dims dims, int axis, int64_t size) {
  dims[axis] = size;
  return dims;
}

Dims without(Dims dims, int axis) {
  dims.erase(dims.begin() + axis);
  return dims;
}

Dims inserted(Dims dims, int axis, int64_t size) {
  dims.insert(dims.begin() + axis, size);
  return dims;
}

Dims upTo(int64_t count) {
  Dims numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

int checkedAxis(int64_t axis, int rank) {
  require(rank > 0, "axis {} does not exist: a scalar has no axes", axis);
  require(axis >= -rank && axis < rank, "axis {} does not exist: at rank {} an axis is from {} to {}", axis, rank,
          -rank, rank - 1);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims checkedAxes(Dims axes, int rank) {
  std::vector<char> seen(rank);
  for (int64_t& axis : axes) {
    axis = checkedAxis(axis, rank);
    require(!std::exchange(seen[axis], 1), "axis {} is listed twice", axis);
  }
  return axes;
}

Dims broadcastDims(const Dims& a, const Dims& b) {
  Dims dims = a.size() >= b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const int64_t x = a[a.size() - back];
    const int64_t y = b[b.size() - back];
    require(x == y || x == 1 || y == 1,
            "{} and {} do not broadcast: axis {} of the first is {} and axis {} of the second is {}, but they must be "
            "equal or one must be 1",
            a, b, a.size() - back, x, b.size() - back, y);
    dims[dims.size() - back] = x == 1 ? y : x;
  }
  return dims;
}

bool broadcastsTo(const Dims& dims, const Dims& target) {
  return dims.size() <= target.size() && std::equal(dims.rbegin(), dims.rend(), target.rbegin(),
                                                    [](int64_t size, int64_t to) { return size == to || size == 1; });
}

Dims broadcastStrides(const Dims& dims, size_t rank) {
  Dims strides(rank);
  int64_t stride = 1;
  for (size_t i = dims.size(); i-- > 0; stride *= dims[i]) strides[rank - dims.size() + i] = dims[i] == 1 ? 0 : stride;
  return strides;
}

void forEachRow(const Dims& dims, std::initializer_list<Dims> strides, FunctionRef<void(const Row&)> visit,
                int64_t costPerElement) {
  if (std::ranges::count(dims, 0) > 0) return;
  const std::vector<Row> axes = joinedAxes(dims, strides);
  parallelFor(product(dims), costPerElement, [&](int64_t begin, int64_t end) {
    Dims position(axes.size());
    Row row{.step = axes[0].step};
    const auto move = [&](size_t axis, int64_t distance) {
      position[axis] += distance;
      for (size_t k = 0; k < row.start.size(); ++k) row.start[k] += distance * axes[axis].step[k];
    };
    for (int64_t axis = 0, rest = begin; rest > 0; rest /= axes[axis++].count) move(axis, rest % axes[axis].count);
    for (; begin < end; begin += row.count) {
      row.count = std::min(axes[0].count - position[0], end - begin);
      visit(row);
      move(0, -position[0]);
      for (size_t axis = 1; axis < axes.size(); ++axis) {
        move(axis, 1);
        if (position[axis] < axes[axis].count) break;
        move(axis, -position[axis]);
      }
    }
  });
}

}  // namespace onnxscope::eigen
