#include "providers/eigen/compute/movement.h"

#include <algorithm>

#include "providers/eigen/compute/simd.h"
#include "providers/eigen/compute/thread_pool.h"

namespace onnxscope::eigen {
namespace {

template <int64_t Width>
void copySpaced(const std::byte* from, int64_t fromStep, std::byte* to, int64_t toStep, int64_t count) {
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * toStep * Width, from + i * fromStep * Width, Width);
}

// A transposition that moves the last axis, as a batch of vectorised two-dimensional ones.
Tensor permutedInBlocks(const Tensor& x, const Dims& dims, const Dims& strides, int contiguousAxis) {
  Tensor result = allocate(x.type(), dims);
  const Dims resultStrides = stridesOf(dims);
  const int last = x.rank() - 1;
  const auto transposeAll = [&](const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      simd().transpose(x.as<float>().data() + row.start[0] + i * row.step[0], strides[last],
                       result.mutableAs<float>().data() + row.start[1] + i * row.step[1], resultStrides[contiguousAxis],
                       dims[last], dims[contiguousAxis]);
    }
  };
  forEachRow(with(with(dims, last, 1), contiguousAxis, 1), {strides, resultStrides}, transposeAll,
             dims[last] * dims[contiguousAxis]);
  return result;
}

}  // namespace

Copier::Copier(const Tensor& from, Tensor& to)
    : from_(from.as<std::byte>().data()),
      to_(to.mutableAs<std::byte>().data()),
      width_(from.type() == ElementType::String ? 0 : elementBytes(from.type())) {
  require(from.type() == to.type(), "the tensors must have one type, but are {} and {}", to.type(), from.type());
}

void Copier::operator()(int64_t from, int64_t to, int64_t count, int64_t fromStep, int64_t toStep) const {
  const std::byte* source = from_ + from * width_;
  std::byte* target = to_ + to * width_;
  if (width_ > 0 && count > 1 && fromStep == 1 && toStep == 1) {
    std::memcpy(target, source, count * width_);
    return;
  }
  switch (width_) {
    case 1: return copySpaced<1>(source, fromStep, target, toStep, count);
    case 2: return copySpaced<2>(source, fromStep, target, toStep, count);
    case 4: return copySpaced<4>(source, fromStep, target, toStep, count);
    case 8: return copySpaced<8>(source, fromStep, target, toStep, count);
    case 16: return copySpaced<16>(source, fromStep, target, toStep, count);
    default:
      for (int64_t i = 0; i < count; ++i) {
        reinterpret_cast<std::string*>(to_)[to + i * toStep] =
            reinterpret_cast<const std::string*>(from_)[from + i * fromStep];
      }
  }
}

Tensor strided(const Tensor& x, Dims dims, const Dims& strides, int64_t start) {
  Tensor result = allocate(x.type(), std::move(dims));
  const Copier copy(x, result);
  forEachRow(result.dims(), {strides, stridesOf(result.dims())},
             [&](const Row& row) { copy(start + row.start[0], row.start[1], row.count, row.step[0]); });
  return result;
}

void paste(const Tensor& x, Tensor& target, int64_t start) {
  const Copier copy(x, target);
  forEachRow(x.dims(), {stridesOf(x.dims()), stridesOf(target.dims())},
             [&](const Row& row) { copy(row.start[0], start + row.start[1], row.count, 1, row.step[1]); });
}

Tensor broadcastTo(const Tensor& x, const Dims& dims) {
  require(broadcastsTo(x.dims(), dims), "{} does not broadcast to {}", x.dims(), dims);
  return x.dims() == dims ? x : strided(x, dims, broadcastStrides(x.dims(), dims.size()));
}

Tensor permuted(const Tensor& x, const Dims& permutation) {
  const Dims ownStrides = stridesOf(x.dims());
  Dims dims;
  Dims strides;
  Dims longAxes;
  int contiguousAxis = 0;
  for (const int64_t axis : permutation) {
    if (axis == x.rank() - 1) contiguousAxis = static_cast<int>(dims.size());
    if (x.dims()[axis] != 1) longAxes.push_back(axis);
    dims.push_back(x.dims()[axis]);
    strides.push_back(ownStrides[axis]);
  }
  if (x.count() == 0 || std::ranges::is_sorted(longAxes)) return x.reshaped(dims);
  const bool inBlocks =
      elementBytes(x.type()) == 4 && contiguousAxis != x.rank() - 1 && std::min(dims.back(), dims[contiguousAxis]) >= 8;
  return inBlocks ? permutedInBlocks(x, dims, strides, contiguousAxis) : strided(x, dims, strides);
}

Tensor axisMoved(const Tensor& x, int from, int to) {
  return permuted(x, inserted(without(upTo(x.rank()), from), to, from));
}

Tensor sliced(const Tensor& x, int axis, int64_t begin, int64_t count) {
  if (count == x.dims()[axis]) return x;
  const Dims strides = stridesOf(x.dims());
  return strided(x, with(x.dims(), axis, count), strides, begin * strides[axis]);
}

Tensor picked(const Tensor& x, int axis, int64_t index) {
  return sliced(x, axis, index, 1).reshaped(without(x.dims(), axis));
}

Tensor taken(const Tensor& x, int axis, const Dims& indices) {
  const int64_t count = std::ssize(indices);
  Tensor result = allocate(x.type(), with(x.dims(), axis, count));
  if (result.count() == 0) return result;
  const Copier copy(x, result);
  const int64_t length = x.dims()[axis];
  const int64_t inner = product(x.dims(), axis + 1);
  parallelFor(product(x.dims(), 0, axis), count * inner, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      for (int64_t i = 0, run = 1; i < count; i += run, run = 1) {
        while (i + run < count && indices[i + run] == indices[i] + run) ++run;
        copy((outer * length + indices[i]) * inner, (outer * count + i) * inner, run * inner);
      }
    }
  });
  return result;
}

Tensor takenFlat(const Tensor& x, const Dims& indices, Dims dims) {
  return taken(x.reshaped({x.count()}), 0, indices).reshaped(std::move(dims));
}

Tensor selected(const Tensor& condition, const Tensor& a, const Tensor& b) {
  const Dims dims = broadcastDims(condition.dims(), broadcastDims(a.dims(), b.dims()));
  Tensor result = allocate(a.type(), dims);
  const std::array copy = {Copier(a, result), Copier(b, result)};
  const auto strides = [&](const Tensor& x) { return broadcastStrides(x.dims(), dims.size()); };
  forEachRow(dims, {strides(a), strides(b), strides(condition), stridesOf(dims)}, [&](const Row& row) {
    const auto sourceAt = [&](int64_t i) { return condition.as<uint8_t>()[row.start[2] + i * row.step[2]] ? 0 : 1; };
    for (int64_t i = 0, run = 1; i < row.count; i += run, run = 1) {
      const int k = sourceAt(i);
      while (i + run < row.count && sourceAt(i + run) == k) ++run;
      copy[k](row.start[k] + i * row.step[k], row.start[3] + i, run, row.step[k]);
    }
  });
  return result;
}

Tensor concatenated(const std::vector<Tensor>& parts, int axis) {
  const Dims& first = parts.front().dims();
  int64_t length = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Dims& dims = parts[i].dims();
    require(dims.size() == first.size(), "the tensors must have one rank, but number 0 is {} and number {} is {}",
            first, i, dims);
    for (int other = 0; other < std::ssize(dims); ++other) {
      require(
          other == axis || dims[other] == first[other],
          "the tensors may differ only on axis {}, but number 0 is {} and number {} is {}: axis {} is {} against {}",
          axis, first, i, dims, other, first[other], dims[other]);
    }
    length = checkedSum(length, dims[axis]);
  }
  Tensor result = allocate(parts.front().type(), with(first, axis, length));
  const int64_t stride = stridesOf(result.dims())[axis];
  int64_t start = 0;
  for (const Tensor& piece : parts) {
    paste(piece, result, start);
    start += piece.dims()[axis] * stride;
  }
  return result;
}

Tensor stacked(std::vector<Tensor> parts, int axis) {
  const Dims first = parts.front().dims();
  for (size_t i = 0; i < parts.size(); ++i) {
    require(parts[i].dims() == first, "stacked tensors must have one shape, but number 0 is {} and number {} is {}",
            first, i, parts[i].dims());
    parts[i] = parts[i].reshaped(inserted(first, axis, 1));
  }
  return concatenated(parts, axis);
}

std::vector<Tensor> splitInto(const Tensor& x, int axis, const Dims& sizes) {
  int64_t total = 0;
  for (const int64_t size : sizes) {
    require(size >= 0, "the sizes of the parts, {}, must not be negative", sizes);
    total = checkedSum(total, size);
  }
  require(total == x.dims()[axis], "the sizes of the parts, {}, add up to {}, but axis {} of {} is {}", sizes, total,
          axis, x.dims(), x.dims()[axis]);
  std::vector<Tensor> parts;
  int64_t begin = 0;
  for (const int64_t size : sizes) {
    parts.push_back(sliced(x, axis, begin, size));
    begin += size;
  }
  return parts;
}

}  // namespace onnxscope::eigen
