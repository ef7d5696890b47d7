#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// What operators need of the values of their operands, at the sizes that the inputs will have.
class OperandNeeds {
 public:
  OperandNeeds(const Model& model, const Shapes& symbolic, const Sizes& sizes)
      : model_(model), symbolic_(symbolic), sizes_(sizes) {}

  // The size of the table, if the operand holds indices into one.
  std::optional<int64_t> tableSize(const Node& node, int slot) const;
  // Values that work, to be repeated; empty if the operator takes any.
  std::vector<double> workingValues(const Node& node, int slot) const;

  // The value of a constant of one element, through casts and reshapes.
  std::optional<double> scalar(ValueId value) const;
  // Of the elements; nothing when it is unknown.
  std::optional<int64_t> count(ValueId value) const;

 private:
  std::optional<int64_t> size(ValueId value, int64_t axis) const;
  // The node that makes the value, looking back through casts and reshapes; the value itself is set to its output.
  const Node* origin(ValueId& value) const;
  std::optional<double> length(const Node& node, int slot) const;
  std::optional<double> maskValue(const Node& node, int slot) const;
  std::optional<Dims> shapeOperand(const Node& node, int slot) const;

  const Model& model_;
  const Shapes& symbolic_;
  const Sizes& sizes_;
};

// The value's shape at those sizes, if all of it is known.
std::optional<Dims> dimsAt(const Shapes& symbolic, ValueId value, const Sizes& sizes);

// The list of the categories that an encoder knows, or null.
const Attribute* categoriesOf(const Node& node, ElementType input);

// The operator's first output holds the elements of its first input, perhaps in another type or order.
bool movesElements(const Node& node);

}  // namespace onnxscope
