#include <algorithm>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

void concat(Call& call) {
  const int axis = call.axis(call.input(0).rank(), 1);
  std::vector<Tensor> parts;
  for (size_t i = 0; i < call.inputs.size(); ++i) parts.push_back(call.input(i));
  call.output(concatenated(parts, axis));
}

Dims evenSizes(const Call& call, int axis) {
  const int64_t length = call.input(0).dims()[axis];
  const int64_t parts = std::ssize(call.outputs);
  require(call.integer("num_outputs", parts) == parts, "num_outputs is {}, but the node has {} outputs",
          call.integer("num_outputs", parts), parts);
  const int64_t size = ceilDivide(length, parts);
  const int64_t rest = length - size * (parts - 1);
  require(call.opset >= 18 ? rest >= 0 : rest == size, "axis {} of {} is {}, which does not split into {} equal parts",
          axis, call.operand(0), length, parts);
  return Dims(parts - 1, size) + Dims{rest};
}

void split(Call& call) {
  const Tensor& x = call.input(0);
  const int axis = call.axis(x.rank(), 0);
  Dims sizes = call.listOrAttribute(1, "split").value_or(Dims{});
  if (sizes.empty()) sizes = evenSizes(call, axis);
  require(sizes.size() == call.outputs.size(), "split {} must have an entry for each of the node's {} outputs", sizes,
          call.outputs.size());
  size_t slot = 0;
  for (Tensor& piece : splitInto(x, axis, sizes)) call.output(slot++, std::move(piece));
}

void slice(Call& call) {
  const Tensor& x = call.input(0);
  const Dims starts = call.listOrAttribute(1, "starts").value_or(Dims{});
  const Dims ends = call.listOrAttribute(2, "ends").value_or(Dims{});
  const Dims axes = checkedAxes(call.listOrAttribute(3, "axes").value_or(upTo(std::ssize(starts))), x.rank());
  const Dims steps = call.has(4) ? call.list(4) : Dims(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "starts {}, ends {}, axes {} and steps {} must have one length", starts, ends, axes, steps);
  Dims dims = x.dims();
  Dims strides = stridesOf(dims);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t length = dims[axes[i]];
    require(steps[i] != 0, "steps {} must not hold a 0", steps);
    if (length == 0) continue;
    const int64_t step = std::clamp(steps[i], -length, length);
    const int64_t highest = step > 0 ? length : length - 1;
    const int64_t start = std::clamp<int64_t>(starts[i] < 0 ? starts[i] + length : starts[i], 0, highest);
    const int64_t end = std::clamp<int64_t>(ends[i] < 0 ? ends[i] + length : ends[i], step > 0 ? 0 : -1, highest);
    dims[axes[i]] = std::max<int64_t>(0, step > 0 ? ceilDivide(end - start, step) : ceilDivide(start - end, -step));
    first += start * strides[axes[i]];
    strides[axes[i]] *= step;
  }
  const bool whole = dims == x.dims() && first == 0;
  call.output(whole ? x : strided(x, dims, strides, first));
}

// Which position of an axis each position of the padded axis repeats.
Dims repeatedPositions(std::string_view mode, int64_t length, int64_t before, int64_t padded) {
  Dims positions(padded);
  const int64_t period = mode == "wrap" ? length : std::max<int64_t>(2 * length - 2, 1);
  for (int64_t i = 0; i < padded; ++i) {
    const int64_t phase = ((i - before) % period + period) % period;
    positions[i] = mode == "edge"   ? std::clamp<int64_t>(i - before, 0, length - 1)
                   : phase < length ? phase
                                    : period - phase;
  }
  return positions;
}

Tensor padValue(const Call& call) {
  const ElementType type = call.input(0).type();
  if (call.has(2) && call.input(2).count() > 0) return call.single(2).reshaped({});
  return call.attribute("value") ? scalarOf(call.real("value", 0), type) : zeros(type, {});
}

void pad(Call& call) {
  Tensor x = call.input(0);
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Dims pads = call.listOrAttribute(1, "pads").value_or(call.integers("paddings"));
  const Dims axes = call.has(3) ? checkedAxes(call.list(3), x.rank()) : upTo(x.rank());
  require(pads.size() == 2 * axes.size(), "pads {} must have {} entries, two for each padded axis of {}", pads,
          2 * axes.size(), call.operand(0));
  Dims dims = x.dims();
  Dims before(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = static_cast<int>(axes[i]);
    const int64_t length = dims[axis];
    const int64_t front = pads[i];
    const int64_t back = pads[i + axes.size()];
    dims[axis] = checkedSum(length, checkedSum(front, back));
    require(dims[axis] >= 0, "pads {} cut more from axis {} of {} than the {} that it has", pads, axis, call.operand(0),
            length);
    const int64_t cutFront = -std::clamp<int64_t>(front, -length, 0);
    const int64_t cutBack = -std::clamp<int64_t>(back, cutFront - length, 0);
    x = sliced(x, axis, cutFront, length - cutFront - cutBack);
    before[axis] = std::max<int64_t>(front, 0);
  }
  if (dims == x.dims()) return call.output(x);
  if (mode == "constant" || product(dims) == 0) {
    Tensor y = strided(padValue(call), dims, Dims(dims.size()));
    const Dims strides = stridesOf(dims);
    int64_t start = 0;
    for (int axis = 0; axis < x.rank(); ++axis) start += before[axis] * strides[axis];
    paste(x, y, start);
    return call.output(y);
  }
  require(x.count() > 0, "{} mode repeats elements of {}, but none is left to repeat", mode, call.operand(0));
  requireWithinLimits(x.type(), dims);
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (dims[axis] != x.dims()[axis])
      x = taken(x, axis, repeatedPositions(mode, x.dims()[axis], before[axis], dims[axis]));
  }
  call.output(x);
}

void trilu(Call& call) {
  const Tensor& x = call.inputOfLeastRank(0, 2);
  if (x.count() == 0) return call.output(x);
  const int64_t diagonal = call.has(1) ? call.single(1).integer(0) : 0;
  const bool upper = call.flag("upper", true);
  Tensor keep = allocate<bool>(part(x.dims(), x.rank() - 2));
  const int64_t columns = x.dims().back();
  for (int64_t i = 0; i < keep.count(); ++i) {
    const int64_t offset = i % columns - i / columns;
    keep.mutableAs<bool>()[i] = upper ? offset >= diagonal : offset <= diagonal;
  }
  call.output(selected(keep, x, zeros(x.type(), {})));
}

void reverseSequence(Call& call) {
  const Tensor& x = call.inputOfLeastRank(0, 2);
  const int64_t batchAxis = call.integer("batch_axis", 1);
  const int64_t timeAxis = call.integer("time_axis", 0);
  require((batchAxis == 0 || batchAxis == 1) && timeAxis == 1 - batchAxis,
          "batch_axis and time_axis are {} and {}, but one must be 0 and the other 1", batchAxis, timeAxis);
  const Dims lengths = call.inputOfShape(1, {x.dims()[batchAxis]}).integers();
  const int64_t steps = x.dims()[timeAxis];
  for (const int64_t length : lengths) {
    require(length >= 0 && length <= steps, "sequence_lens holds {}, but {} has {} steps", length, call.operand(0),
            steps);
  }
  if (x.count() == 0) return call.output(x);
  const Dims strides = {x.dims()[1], 1};
  Dims sources = upTo(product(x.dims(), 0, 2));
  for (int64_t batch = 0; batch < std::ssize(lengths); ++batch) {
    const auto at = [&](int64_t time) { return batch * strides[batchAxis] + time * strides[timeAxis]; };
    for (int64_t time = 0; time < lengths[batch]; ++time) sources[at(time)] = at(lengths[batch] - 1 - time);
  }
  call.output(taken(x.reshaped({std::ssize(sources), product(x.dims(), 2)}), 0, sources).reshaped(x.dims()));
}

constexpr NamedKernel slicingTable[] = {
    {"Concat", concat}, {"Pad", pad},     {"ReverseSequence", reverseSequence},
    {"Slice", slice},   {"Split", split}, {"Trilu", trilu},
};

}  // namespace

KernelTable slicingKernels() { return slicingTable; }

}  // namespace onnxscope::eigen
