#include "providers/worker/stepping/containers.h"

#include "providers/worker/stepping/fault.h"

namespace onnxscope {
namespace {

// An optional is its content or None here.
std::optional<StepValue> optionalOperator(const Node& node, const StepValue& input) {
  const bool isEmpty = input.kind() == Datum::Kind::None;
  if (node.is("OptionalHasElement")) return Tensor::of<bool>({}, {!isEmpty});
  if (node.is("OptionalGetElement") && isEmpty) throw Fault{"The optional holds no element."};
  const bool passesOn = node.is("Optional") || node.is("OptionalGetElement");
  if (passesOn || (node.is("Identity") && node.input(0) && !input.isTensor())) return input;
  return {};
}

// The position that the operand gives, or else the last one. Nothing unless it is from 0 to `last`.
std::optional<size_t> positionOperand(const std::vector<StepValue>& inputs, size_t slot, int64_t last) {
  int64_t position = last;
  if (slot < inputs.size() && inputs[slot].kind() != Datum::Kind::None) {
    const Tensor& given = inputs[slot].tensor();
    if (given.rank() != 0 || (given.type() != ElementType::Int64 && given.type() != ElementType::Int32)) return {};
    position = given.integer(0);
    if (position < 0) position += static_cast<int64_t>(inputs[0].length());
  }
  if (position < 0 || position > last) return {};
  return position;
}

std::optional<StepValue> sequenceOperator(const Node& node, const std::vector<StepValue>& inputs) {
  const StepValue& sequence = inputs[0];
  const auto length = static_cast<int64_t>(sequence.length());
  const bool hasTensorOperand = inputs.size() > 1 && inputs[1].isTensor();
  if (length > 0 && !sequence.item(0).isTensor()) return {};
  if (node.is("SequenceLength")) return Tensor::of<int64_t>({}, {length});
  if (node.is("SequenceAt") && hasTensorOperand) {
    if (const auto position = positionOperand(inputs, 1, length - 1)) return sequence.item(*position);
  }
  if (node.is("SequenceErase")) {
    if (const auto position = positionOperand(inputs, 1, length - 1)) return sequence.erased(*position);
  }
  if (node.is("SequenceInsert") && hasTensorOperand) {
    if (length > 0 && sequence.item(0).tensor.type() != inputs[1].tensor().type()) return {};
    if (const auto position = positionOperand(inputs, 2, length))
      return sequence.inserted(*position, inputs[1].tensor());
  }
  return {};
}

}  // namespace

std::optional<StepValue> runContainerOperator(const Node& node, const std::vector<StepValue>& inputs) {
  const StepValue none;
  const StepValue& first = inputs.empty() ? none : inputs[0];
  if (std::optional<StepValue> result = optionalOperator(node, first)) return result;
  return first.kind() == Datum::Kind::Sequence ? sequenceOperator(node, inputs) : std::nullopt;
}

}  // namespace onnxscope
