#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

namespace onnxscope {

// An input of a new node: a tensor of the model, a new constant, or neither for one that is left out.
struct Operand {
  ValueId value;
  std::optional<Tensor> constant;
};

// A node whose first output takes the place of a tensor.
struct Insertion {
  ValueId after;
  std::optional<Use> onlyFor;  // Otherwise for all its readers; an output of the model then keeps its name.
  std::string opType;
  std::string domain;
  std::vector<Operand> inputs;  // Usually `after` is the first.
  std::vector<Attribute> attributes;
};

Edit insertOperator(Insertion insertion);
Edit insertCast(ValueId after, std::optional<Use> onlyFor, ElementType to);

}  // namespace onnxscope
