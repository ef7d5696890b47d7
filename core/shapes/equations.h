#pragma once

#include "core/shapes/shapes.h"

// From sizes seen inside a model back to the sizes of its input symbols.
namespace onnxscope {

struct Equation {
  Expr size;
  int64_t value = 0;
};

// For an expression over one symbol that never shrinks as the symbol grows: a few sizes that give the value, the
// roundest first.
std::vector<int64_t> solutionsOf(const Equation& equation);
// Sizes for the symbols of the equations that satisfy them all. Gives up after a bounded effort.
std::optional<Sizes> solve(std::span<const Equation> equations);

// The size at a place; unknown if there is no such place.
Expr sizeAt(const Shapes& shapes, Place place);

}  // namespace onnxscope
