#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

void outputSequence(Call& call, std::vector<Datum> items) { call.output(0, {Datum::Kind::Sequence, std::move(items)}); }

// `extra` is 1 where the position just past the end is allowed.
int64_t positionIn(Call& call, size_t slot, int64_t extra) {
  const int64_t length = std::ssize(call.sequence(0));
  require(length + extra > 0, "the sequence is empty");
  const int64_t position = call.has(slot) ? call.single(slot).integer(0) : length - 1 + extra;
  require(position >= -length && position < length + extra,
          "position {} is out of range: a sequence of {} takes {} to {}", position, length, -length,
          length - 1 + extra);
  return position < 0 ? position + length : position;
}

void sequenceConstruct(Call& call) {
  std::vector<Datum> items;
  for (size_t i = 0; i < call.inputs.size(); ++i) items.emplace_back(call.input(i));
  outputSequence(call, std::move(items));
}

void sequenceInsert(Call& call) {
  std::vector<Datum>& items = call.sequence(0);
  if (!items.empty()) {
    require(items.front().tensor.type() == call.input(1).type(), "{} cannot join a sequence of {}", call.operand(1),
            items.front().tensor.type());
  }
  items.emplace(items.begin() + positionIn(call, 2, 1), call.input(1));
  outputSequence(call, std::move(items));
}

void sequenceErase(Call& call) {
  std::vector<Datum>& items = call.sequence(0);
  items.erase(items.begin() + positionIn(call, 1, 0));
  outputSequence(call, std::move(items));
}

void splitToSequence(Call& call) {
  const Tensor& x = call.input(0);
  const int axis = call.axis(x.rank(), 0);
  const int64_t length = x.dims()[axis];
  Dims sizes = call.has(1) ? call.list(1) : Dims{1};
  if (!call.has(1) || call.input(1).rank() == 0) {
    const int64_t size = sizes.front();
    require(size > 0, "split is {}, but must be 1 or more", size);
    requireWithinLimits(ElementType::String, {length / size});
    sizes.assign(length / size, size);
    if (length % size != 0) sizes.push_back(length % size);
  }
  const bool keepsAxis = call.has(1) || call.flag("keepdims", true);
  std::vector<Datum> items;
  for (const Tensor& piece : splitInto(x, axis, sizes)) {
    items.emplace_back(keepsAxis ? piece : piece.reshaped(without(piece.dims(), axis)));
  }
  outputSequence(call, std::move(items));
}

void concatFromSequence(Call& call) {
  std::vector<Tensor> parts;
  for (const Datum& item : call.sequence(0)) parts.push_back(item.tensor);
  require(!parts.empty(), "the sequence is empty, so the result has no shape");
  const int rank = parts.front().rank();
  call.output(call.flag("new_axis") ? stacked(parts, call.axis(rank + 1, {}))
                                    : concatenated(parts, call.axis(rank, {})));
}

void optionalGetElement(Call& call) {
  require(call.has(0), "the optional is empty");
  call.output(0, std::move(call.inputs[0]));
}

constexpr NamedKernel sequenceTable[] = {
    {"ConcatFromSequence", concatFromSequence},
    {"Optional", [](Call& call) { call.output(0, call.has(0) ? call.inputs[0] : Datum{}); }},
    {"OptionalGetElement", optionalGetElement},
    {"OptionalHasElement", [](Call& call) { call.output(scalarOf(call.has(0) ? 1 : 0, ElementType::Bool)); }},
    {"SequenceAt", [](Call& call) { call.output(0, call.sequence(0)[positionIn(call, 1, 0)]); }},
    {"SequenceConstruct", sequenceConstruct},
    {"SequenceEmpty", [](Call& call) { outputSequence(call, {}); }},
    {"SequenceErase", sequenceErase},
    {"SequenceInsert", sequenceInsert},
    {"SequenceLength", [](Call& call) { call.output(integerTensor({std::ssize(call.sequence(0))}, {})); }},
    {"SplitToSequence", splitToSequence},
};

}  // namespace

KernelTable sequenceKernels() { return sequenceTable; }

}  // namespace onnxscope::eigen
