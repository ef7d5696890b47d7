#pragma once

#include "core/symbolic/expr.h"

namespace onnxscope {

// The last step in computing an expression.
struct Operation {
  enum class Kind { Add, Subtract, Multiply, FloorDivide, Modulo, Minimum, Maximum };

  Kind kind = Kind::Add;
  Expr left;
  Expr right;
};

// Nothing for a number, a symbol, a broadcast and an if-else.
std::optional<Operation> lastOperation(const Expr& expr);

}  // namespace onnxscope
