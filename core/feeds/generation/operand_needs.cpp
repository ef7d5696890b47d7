#include "core/feeds/generation/operand_needs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/ops/ops.h"

namespace onnxscope {
namespace {

constexpr int64_t longestList = 128;

// The same elements in `rank` axes.
Dims refolded(Dims dims, size_t rank) {
  for (; dims.size() > rank && dims.size() > 1; dims.pop_back()) dims[dims.size() - 2] *= dims.back();
  dims.resize(rank, 1);
  return dims;
}

// True where the input's shape is not known.
bool expandsTo(const std::optional<Dims>& input, const Dims& target) {
  for (size_t i = 1; input && i <= std::min(input->size(), target.size()); ++i) {
    const int64_t size = (*input)[input->size() - i];
    if (size != 1 && size != target[target.size() - i]) return false;
  }
  return true;
}

}  // namespace

const Attribute* categoriesOf(const Node& node, ElementType input) {
  if (node.domain != "ai.onnx.ml") return nullptr;
  const std::string stem = node.opType == "LabelEncoder" ? "keys_" : "cats_";
  return node.attribute(stem + (input == ElementType::String ? "strings" : "int64s"));
}

bool movesElements(const Node& node) { return ops::has(node, ops::Copies | ops::Casts); }

std::optional<Dims> dimsAt(const Shapes& symbolic, ValueId value, const Sizes& sizes) {
  if (!value || !symbolic.of(value).shape) return std::nullopt;
  Dims result;
  for (const Dim& dim : *symbolic.of(value).shape) result.push_back(dim.expr.evaluate(sizes).value_or(-1));
  return elementCount(result) ? std::optional(result) : std::nullopt;
}

std::optional<int64_t> OperandNeeds::size(ValueId value, int64_t axis) const {
  if (!value || !symbolic_.of(value).shape) return std::nullopt;
  const std::vector<Dim>& shape = *symbolic_.of(value).shape;
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) return std::nullopt;
  return shape[axis < 0 ? axis + std::ssize(shape) : axis].expr.evaluate(sizes_);
}

std::optional<int64_t> OperandNeeds::count(ValueId value) const {
  const auto known = dimsAt(symbolic_, value, sizes_);
  return known ? elementCount(*known) : std::nullopt;
}

const Node* OperandNeeds::origin(ValueId& value) const {
  for (int steps = 0; steps < 16 && value && model_.producer(value); ++steps) {
    const Node& node = model_.node(model_.producer(value));
    if (!movesElements(node) || node.is("Pad")) return &node;
    value = node.input(0);
  }
  return nullptr;
}

std::optional<double> OperandNeeds::scalar(ValueId value) const {
  const Node* maker = origin(value);
  WeightPtr weight = value ? model_.storedData(value) : nullptr;
  const Attribute* filling = maker && maker->is("ConstantOfShape") ? maker->attribute("value") : nullptr;
  if (filling && !filling->tensors.empty()) weight = filling->tensors[0];
  if (!weight || weight->count() != 1 || weight->type() == ElementType::String) return std::nullopt;
  const auto tensor = weight->read();
  return tensor ? std::optional(tensor->number(0)) : std::nullopt;
}

std::optional<int64_t> OperandNeeds::tableSize(const Node& node, int slot) const {
  if (slot == 0 && node.is("OneHot"))
    return static_cast<int64_t>(std::fmin(std::fmax(scalar(node.input(1)).value_or(1), 1), 1e9));
  const ops::Operand& operand = ops::describe(node).operand(slot);
  if (operand.role != ops::Role::Indices) return std::nullopt;
  // A table of unknown size still has an element 0.
  if (!ops::has(node, ops::IndexesByTuples))
    return size(node.input(operand.table), node.intAttribute("axis").value_or(operand.tableAxis)).value_or(1);
  const int64_t first = std::clamp<int64_t>(node.intAttribute("batch_dims").value_or(0), 0, longestList);
  int64_t smallest = size(node.input(0), first).value_or(1);
  for (int64_t axis = 1; axis < std::min(size(node.input(1), -1).value_or(1), longestList); ++axis) {
    smallest = std::min(smallest, size(node.input(0), first + axis).value_or(1));
  }
  return smallest;
}

// The length that leaves nothing out.
std::optional<double> OperandNeeds::length(const Node& node, int slot) const {
  if (slot == 4 && ops::describe(node).axes == ops::AxisRule::Recurrent)
    return size(node.input(0), node.intAttribute("layout").value_or(0));
  if (slot == 1 && node.is("ReverseSequence")) return size(node.input(0), node.intAttribute("time_axis").value_or(0));
  if (slot == 6 && node.is("Attention")) return size(node.input(1), -2);
  if ((slot == 5 || slot == 6) && node.opType == "GroupQueryAttention") {
    return static_cast<double>(size(node.input(0), 1).value_or(1)) +
           static_cast<double>(size(node.input(3), 2).value_or(0)) - (slot == 5 ? 1 : 0);
  }
  // The tokens in a cache that is a buffer. With the new ones, they are as many as the bias covers.
  if (slot == 8 && node.opType == "MultiHeadAttention") {
    const int64_t fresh = size(node.input(1), 1).value_or(1);
    return std::max<int64_t>(size(node.input(5), -1).value_or(fresh) - fresh, 0);
  }
  if (slot > 1 || !ops::has(node, ops::Orders)) return std::nullopt;
  ValueId other = node.input(1 - slot);
  const Node* maker = origin(other);
  return maker && maker->is("Range") ? size(other, 0) : std::nullopt;
}

// Attention hides a position by giving it a hugely negative score. This is the value that hides none.
std::optional<double> OperandNeeds::maskValue(const Node& node, int slot) const {
  const auto hides = [&](int other) { return scalar(node.input(other)).value_or(0) <= -1000; };
  if (slot < 2 && node.is("Mul") && hides(1 - slot)) return 0;
  if (slot == 0 && node.is("Where") && (hides(1) || hides(2))) return hides(1) ? 0 : 1;
  return std::nullopt;
}

std::optional<Dims> OperandNeeds::shapeOperand(const Node& node, int slot) const {
  const int64_t entries = count(node.input(slot)).value_or(0);
  if (entries == 0 || entries > longestList) return std::nullopt;
  const ops::Role role = ops::roleOf(node, slot);
  if (role == ops::Role::Axes && !node.is("Squeeze")) {
    Dims axes(entries);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }
  if (role == ops::Role::Shape && node.output(0)) {
    const auto& declared = model_.value(node.output(0)).declared.shape;
    Dims stated;
    for (const DeclaredDim& dim : declared.value_or(std::vector<DeclaredDim>()))
      stated.push_back(dim.size.value_or(-1));
    const bool isUsable = std::ssize(stated) == entries && elementCount(stated) && !node.attribute("axes");
    if (isUsable && (!node.is("Expand") || expandsTo(dimsAt(symbolic_, node.input(0), sizes_), stated))) return stated;
  }
  if (slot == 0 && node.is("ConstantOfShape")) return Dims{2};
  const auto data = dimsAt(symbolic_, node.input(0), sizes_);
  if (!data) return std::nullopt;
  if (slot == 1 && node.is("Reshape")) return refolded(*data, entries);
  if (slot == 3 && node.is("Resize") && entries <= std::ssize(*data)) return Dims(data->end() - entries, data->end());
  if (slot == 2 && node.is("Slice") && !data->empty()) return Dims{std::ranges::max(*data)};
  if (slot == 1 && node.is("Squeeze")) {
    Dims axes;
    for (int64_t axis = 0; axis < std::ssize(*data); ++axis) {
      if ((*data)[axis] == 1) axes.push_back(axis);
    }
    return axes;
  }
  if (role == ops::Role::Parts) {
    const int64_t whole = size(node.input(0), node.intAttribute("axis").value_or(0)).value_or(entries);
    Dims parts(entries, whole / entries);
    parts.back() += whole % entries;
    return parts;
  }
  return std::nullopt;
}

std::vector<double> OperandNeeds::workingValues(const Node& node, int slot) const {
  if (const auto example = ops::describe(node).operand(slot).example) return {*example};
  if (slot == 1 && node.is("Resize") && model_.opsetOf(node) < 11) return {1};
  if (const Attribute* known = categoriesOf(node, symbolic_.of(node.input(slot)).element))
    return {known->ints.begin(), known->ints.end()};
  if (const auto value = length(node, slot)) return {*value};
  if (const auto value = maskValue(node, slot)) return {*value};
  const Dims list = shapeOperand(node, slot).value_or(Dims());
  return {list.begin(), list.end()};
}

}  // namespace onnxscope
