#include <algorithm>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

// Element `at` of input 1 is an index into an axis of input 0.
int64_t checkedIndex(const Call& call, int64_t index, int64_t at, int axis) {
  const int64_t length = call.input(0).dims()[axis];
  if (index >= -length && index < length) return index < 0 ? index + length : index;
  const Dims position = positionOf(at, call.input(1).dims());
  const std::string where = position.empty() ? "" : " at " + shown(position) + " of " + call.inputName(1);
  require(length > 0, "index {}{} is out of range: axis {} of {} is empty", index, where, axis, call.operand(0));
  reject("index {}{} is out of range: axis {} of {} takes {} to {}", index, where, axis, call.operand(0), -length,
         length - 1);
}

void gather(Call& call) {
  const Tensor& x = call.input(0);
  const int axis = call.axis(x.rank(), 0);
  const Dims dims = part(x.dims(), 0, axis) + call.input(1).dims() + part(x.dims(), axis + 1);
  requireWithinLimits(x.type(), dims);
  Dims indices = call.input(1).integers();
  for (int64_t i = 0; i < std::ssize(indices); ++i) indices[i] = checkedIndex(call, indices[i], i, axis);
  call.output(taken(x, axis, indices).reshaped(dims));
}

// The flat index into the data that each element of the indices stands for.
Dims elementOffsets(const Call& call) {
  const Tensor& x = call.input(0);
  const int axis = call.axis(x.rank(), 0);
  const Dims& dims = call.inputOfRank(1, x.rank()).dims();
  for (int other = 0; other < x.rank(); ++other) {
    require(other == axis || dims[other] <= x.dims()[other], "{} is longer than {} on axis {}", call.operand(1),
            call.operand(0), other);
  }
  Dims offsets = call.input(1).integers();
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = checkedIndex(call, offsets[i], i, axis);
  const Dims strides = stridesOf(x.dims());
  forEachRow(dims, {with(strides, axis, 0), stridesOf(dims)}, [&](const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      int64_t& offset = offsets[row.start[1] + i];
      offset = offset * strides[axis] + row.start[0] + i * row.step[0];
    }
  });
  return offsets;
}

// For GatherND and ScatterND: the slices of the data that the rows of the indices name.
struct Slices {
  Dims numbers;
  Dims dataDims;    // The data, as a list of slices.
  Dims listedDims;  // The named slices, as the operator lays them out.
};

Slices namedSlices(const Call& call, int64_t batchAxes) {
  const Tensor& x = call.input(0);
  const Tensor& indices = call.inputOfLeastRank(1, 1);
  require(batchAxes >= 0 && batchAxes < std::min(x.rank(), indices.rank()),
          "batch_dims is {}, but must be below the ranks of {} and {}", batchAxes, call.operand(0), call.operand(1));
  require(part(x.dims(), 0, batchAxes) == part(indices.dims(), 0, batchAxes),
          "{} and {} must agree on the first {} axes", call.operand(0), call.operand(1), batchAxes);
  const int64_t depth = indices.dims().back();
  require(depth <= x.rank() - batchAxes, "each row of {} names {} axes, but {} has only {} to name", call.operand(1),
          depth, call.operand(0), x.rank() - batchAxes);
  const Dims rows = without(indices.dims(), indices.rank() - 1);
  requireWithinLimits(ElementType::Int64, rows);
  Slices slices{Dims(product(rows)),
                {product(x.dims(), 0, batchAxes + depth), product(x.dims(), batchAxes + depth)},
                rows + part(x.dims(), batchAxes + depth)};
  requireWithinLimits(x.type(), slices.listedDims);
  const Dims values = indices.integers();
  const int64_t rowsPerBatch = product(rows, batchAxes);
  for (int64_t row = 0; row < std::ssize(slices.numbers); ++row) {
    int64_t number = row / rowsPerBatch;
    for (int64_t at = row * depth, axis = batchAxes; at < (row + 1) * depth; ++at, ++axis) {
      number = number * x.dims()[axis] + checkedIndex(call, values[at], at, static_cast<int>(axis));
    }
    slices.numbers[row] = number;
  }
  return slices;
}

void gatherNd(Call& call) {
  const Slices slices = namedSlices(call, call.integer("batch_dims", 0));
  call.output(taken(call.input(0).reshaped(slices.dataDims), 0, slices.numbers).reshaped(slices.listedDims));
}

Tensor writable(Tensor x) { return x.isUnique() ? x : x.clone(); }

// Writes slice i of input 2 over slice `numbers[i]` of input 0, or folds it in.
void scatter(Call& call, const Dims& numbers, int64_t width) {
  const std::string_view reduction = call.choice("reduction", {"none", "add", "mul", "max", "min"});
  const ElementType type = call.input(0).type();
  const ElementType carrier = reduction == "none" ? type : carrierOf(type);
  const Tensor updates = converted(call.input(2), carrier);
  Tensor y = writable(converted(call.takeInput(0), carrier));
  if (reduction == "none") {
    const Copier copy(updates, y);
    for (int64_t i = 0; i < std::ssize(numbers); ++i) copy(i * width, numbers[i] * width, width);
    return call.output(y);
  }
  withCarrier(type, [&]<class T>(T) {
    for (int64_t i = 0; i < updates.count(); ++i) {
      T& target = y.mutableAs<T>()[numbers[i / width] * width + i % width];
      const T update = updates.as<T>()[i];
      target = reduction == "add"   ? target + update
               : reduction == "mul" ? target * update
               : reduction == "max" ? std::max(target, update)
                                    : std::min(target, update);
    }
  });
  call.output(y, type);
}

void scatterElements(Call& call) {
  require(call.input(2).dims() == call.input(1).dims(), "{} must have the shape of {}", call.operand(2),
          call.operand(1));
  scatter(call, elementOffsets(call), 1);
}

void scatterNd(Call& call) {
  const Slices slices = namedSlices(call, 0);
  require(call.input(2).dims() == slices.listedDims, "{} must be {} to go with {} and {}", call.operand(2),
          slices.listedDims, call.operand(0), call.operand(1));
  scatter(call, slices.numbers, slices.dataDims[1]);
}

void tensorScatter(Call& call) {
  const Dims dims = call.input(0).dims();
  const int axis = call.axis(call.input(0).rank(), -2);
  require(axis > 0, "axis must not be 0, which is the batch");
  const int64_t length = call.inputOfRank(1, call.input(0).rank()).dims()[axis];
  const Tensor& update = call.inputOfShape(1, with(dims, axis, std::min(length, dims[axis])));
  if (update.count() == 0) return call.output(call.input(0));
  const bool circular = call.choice("mode", {"linear", "circular"}) == "circular";
  const Dims starts = call.has(2) ? call.inputOfShape(2, {dims[0]}).integers() : Dims(dims[0]);
  for (const int64_t start : starts) {
    require(start >= 0 && (circular || start <= dims[axis] - length),
            "{} positions written at {} do not fit in axis {} of {}", length, start, axis, call.operand(0));
  }
  Tensor y = writable(call.takeInput(0));
  const Copier copy(update, y);
  const int64_t width = product(dims, axis + 1);
  const int64_t perBatch = product(dims, 1, axis);
  for (int64_t i = 0; i < update.count() / width; ++i) {
    const int64_t outer = i / length;
    const int64_t position = (starts[outer / perBatch] % dims[axis] + i % length) % dims[axis];
    copy(i * width, (outer * dims[axis] + position) * width, width);
  }
  call.output(y);
}

Dims truePositions(const Tensor& x) {
  const Tensor truths = converted<bool>(x);
  Dims positions;
  for (int64_t i = 0; i < truths.count(); ++i) {
    if (truths.as<uint8_t>()[i]) positions.push_back(i);
  }
  return positions;
}

void compress(Call& call) {
  const Tensor x = call.attribute("axis") ? call.input(0) : call.input(0).reshaped({call.input(0).count()});
  const int axis = call.axis(x.rank(), 0);
  const Dims positions = truePositions(call.inputOfRank(1, 1));
  if (!positions.empty() && positions.back() >= x.dims()[axis]) {
    reject("the condition selects position {}, but {} has only {}", positions.back(), call.operand(0), x.dims()[axis]);
  }
  call.output(taken(x, axis, positions));
}

void nonZero(Call& call) {
  const Tensor& x = call.input(0);
  const Dims positions = truePositions(x);
  const Dims strides = stridesOf(x.dims());
  Tensor y = allocate<int64_t>({x.rank(), std::ssize(positions)});
  int64_t* next = y.mutableAs<int64_t>().data();
  for (int axis = 0; axis < x.rank(); ++axis) {
    for (const int64_t position : positions) *next++ = position / strides[axis] % x.dims()[axis];
  }
  call.output(y);
}

constexpr NamedKernel indexingTable[] = {
    {"Compress", compress},
    {"Gather", gather},
    {"GatherElements",
     [](Call& call) { call.output(takenFlat(call.input(0), elementOffsets(call), call.input(1).dims())); }},
    {"GatherND", gatherNd},
    {"NonZero", nonZero},
    {"Scatter", scatterElements},
    {"ScatterElements", scatterElements},
    {"ScatterND", scatterNd},
    {"TensorScatter", tensorScatter},
};

}  // namespace

KernelTable indexingKernels() { return indexingTable; }

}  // namespace onnxscope::eigen
