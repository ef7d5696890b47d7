#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// Sequences and optionals. A sequence's own type and shape are what all its items have in common.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

// Each node that changes a sequence copies its items.
constexpr int64_t mostItems = 32;
constexpr size_t mostItemElements = 8;

const Sequence& sequenceIn(const Op& op, int input = 0) {
  static const Sequence unknown;
  return op.in(input).sequence ? *op.in(input).sequence : unknown;
}

Known anyItem(const Known& sequence) {
  Known item = sequence;
  item.kind = ValueKind::Tensor;
  item.sequence.reset();
  return item;
}

Known inCommon(Op& op, const Known& a, const Known& b) {
  return merge(op, a, b, [](const Dim&, const Dim&) { return Dim{}; });
}

void setSequence(Op& op, const Known& common, Sequence sequence, int output = 0) {
  op.out(output) = {{ValueKind::Sequence, common.element, common.shape}};
  op.out(output).sequence = std::make_shared<const Sequence>(std::move(sequence));
}

void setItems(Op& op, std::vector<Known> items) {
  Known common = items.empty() ? Known{{ValueKind::Tensor, op.out().element}} : items[0];
  for (Known& item : items) {
    item.sequence.reset();
    if (item.elements && item.elements->size() > mostItemElements) item.elements.reset();
    common = inCommon(op, common, item);
  }
  const Dim length{std::ssize(items)};
  setSequence(op, common, {length, std::ssize(items) <= mostItems ? std::optional(std::move(items)) : std::nullopt});
}

// Where the position in that input is among the known items; `slack` is 1 where one past the end counts.
std::optional<int64_t> positionOf(Op& op, int input, int slack) {
  const Dim& length = sequenceIn(op).length;
  const Dim position = op.has(input) ? op.scalar(input) : Dim{length - 1 + slack};
  op.require(isLess(position, length + slack) && isAtLeast(position + length, 0), Demand::Index, {length, position},
             "position {} is out of range for a sequence of {}", position, length);
  const auto index = position.expr.constant();
  if (!index || !sequenceIn(op).items) return std::nullopt;
  return *index < 0 ? *index + std::ssize(*sequenceIn(op).items) : *index;
}

void sequenceEmpty(Op& op) {
  op.setType(op.typeAttribute("dtype", Float32));
  setItems(op, {});
  Op::giveUp("gives a sequence with no items");
}

void sequenceConstruct(Op& op) {
  std::vector<Known> items;
  for (int i = 0; i < op.inputCount(); ++i) items.push_back(op.in(i));
  setItems(op, std::move(items));
}

void sequenceInsert(Op& op) {
  const Sequence& sequence = sequenceIn(op);
  const Known common = sequence.length.expr == 0 ? op.in(1) : inCommon(op, anyItem(op.in(0)), op.in(1));
  setSequence(op, common, {op.derive(sequence.length + 1, {sequence.length})});
  if (const auto position = positionOf(op, 2, 1)) {
    std::vector<Known> items = *sequence.items;
    items.insert(items.begin() + *position, op.in(1));
    setItems(op, std::move(items));
  }
}

void sequenceErase(Op& op) {
  const Sequence& sequence = sequenceIn(op);
  setSequence(op, op.in(0), {op.derive(sequence.length - 1, {sequence.length})});
  if (const auto position = positionOf(op, 1, 0)) {
    std::vector<Known> items = *sequence.items;
    items.erase(items.begin() + *position);
    setItems(op, std::move(items));
  }
}

void sequenceAt(Op& op) {
  const auto position = positionOf(op, 1, 0);
  op.out() = position ? sequenceIn(op).items->at(*position) : anyItem(op.in(0));
}

void sequenceLength(Op& op) {
  op.setType(Int64);
  op.setShape({});
  op.out().elements = Shape{sequenceIn(op).length};
}

void splitToSequence(Op& op) {
  setSequence(op, {{ValueKind::Tensor, op.type(0)}}, {});
  const Axes x = op.shape(0);
  const int axis = op.axis(op.integer("axis", 0), x.size());
  const bool isListed = op.has(1) && !op.shape(1).empty();
  const Dim size = op.has(1) ? op.scalar(1) : Dim{1};
  // The standard keeps the axis if a size is given. ONNX Runtime does not, and PyTorch's unbind relies on that.
  const bool drops = !isListed && !op.integer("keepdims", 1);
  if (drops && size.expr != 1) Op::giveUp("keeps its axis or not, depending on the runtime");
  const auto part = [&](const Dim& length) {
    return Known{{ValueKind::Tensor, op.type(0), drops ? x.without(axis) : x.with(axis, length)}};
  };
  std::vector<Known> items;
  if (isListed) {
    setSequence(op, part({}), {op.shape(1)[0]});
    const Shape lengths = op.list(1);
    if (!lengths.empty()) requireSum(op, x, axis, lengths);
    for (const Dim& length : lengths) items.push_back(part(op.orFromData(length, x[axis])));
    return setItems(op, std::move(items));
  }
  const Dim count = op.orFromData(op.derive(ceilDiv(x[axis], size), {x[axis], size}));
  const auto number = count.expr.constant();
  if (!number || number < 1 || number > mostItems) {
    return setSequence(op, part(op.decide(isMultiple(x[axis], size)) == Truth::Yes ? size : Dim{}), {count});
  }
  items.assign(*number, part(size));
  items.back() = part(op.derive(x[axis] - size * (*number - 1), {x[axis], size}));
  setItems(op, std::move(items));
}

void concatFromSequence(Op& op) {
  const Sequence& sequence = sequenceIn(op);
  const Axes item = op.shape(0);
  const bool stacks = op.integer("new_axis", 0);
  const int axis = op.axis(op.integer("axis", 0), item.size() + stacks);
  if (stacks) return op.setShape(join({item.before(axis), {op.orFromData(sequence.length)}, item.from(axis)}));
  Dim total = sequence.items ? Dim{0} : op.product({sequence.length, item[axis]});
  for (size_t i = 0; sequence.items && i < sequence.items->size(); ++i) {
    const Dim& size = (*sequence.items)[i].shape->at(axis);
    total = op.derive(total + size, {total, size});
  }
  op.setShape(item.with(axis, total.expr.isKnown() ? total : op.dataSize()));
}

void sequenceMap(Op& op) {
  const Dim length = sequenceIn(op).length;
  std::vector<Known> inputs;
  for (int i = 0; i < op.inputCount(); ++i) inputs.push_back(anyItem(op.in(i)));
  const size_t symbols = op.engine().symbols().size();
  Visit body = op.engine().visit(op.node().graphAttribute("body"), std::move(inputs), isAtLeast(length, 1));
  for (int i = 0; i < op.outputCount(); ++i) {
    Known& item = body.outputs.at(i);
    for (size_t axis = 0; item.shape && axis < item.shape->size(); ++axis) {
      if (op.engine().symbols().anyAddedSince(symbols, (*item.shape)[axis].expr.symbols())) (*item.shape)[axis] = {};
    }
    setSequence(op, item, {length}, i);
  }
}

void optional(Op& op) {
  if (op.has(0)) op.out() = op.in(0);
  op.out().kind = ValueKind::Optional;
  const Attribute* stated = op.has(0) ? nullptr : op.node().attribute("type");
  if (!stated) return;
  const DeclaredType& type = stated->types.at(0);
  op.setType(type.contained.empty() ? type.element : type.contained[0].element);
  if (type.kind == ValueKind::Sequence) op.out().sequence = std::make_shared<const Sequence>();
  Op::giveUp("gives an optional that holds nothing");
}

void optionalGetElement(Op& op) {
  if (op.has(0)) op.out() = op.in(0);
  op.out().kind = op.in(0).sequence ? ValueKind::Sequence : ValueKind::Tensor;
}

void optionalHasElement(Op& op) {
  op.setType(Bool);
  op.setShape({});
  const ValueKind kind = op.in(0).kind;
  if (!op.has(0) || kind == ValueKind::Tensor || kind == ValueKind::Sequence) op.out().elements = Shape{{op.has(0)}};
}

}  // namespace

Family sequenceRules() {
  return {
      {"SequenceEmpty", sequenceEmpty},
      {"SequenceConstruct", sequenceConstruct},
      {"SequenceInsert", sequenceInsert},
      {"SequenceErase", sequenceErase},
      {"SequenceAt", sequenceAt},
      {"SequenceLength", sequenceLength},
      {"SplitToSequence", splitToSequence},
      {"ConcatFromSequence", concatFromSequence},
      {"SequenceMap", sequenceMap},
      {"Optional", optional},
      {"OptionalGetElement", optionalGetElement},
      {"OptionalHasElement", optionalHasElement},
  };
}

}  // namespace onnxscope::shapes
