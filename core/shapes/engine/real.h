#pragma once

#include "core/symbolic/fraction.h"
#include "core/tensor/element_type.h"

namespace onnxscope::shapes {

// A floating-point element. Exporters compute sizes such as floor(height * 0.5) this way, so besides the fraction
// that is meant it tracks whether rounding can push the float across an integer. Sizes are taken to be below 2^24.
struct Real {
  Fraction value;
  std::optional<double> number;  // The float itself, when it depends on no symbol.
  bool exact = true;             // The float is the fraction.
  bool mayFallShort = false;     // Where the fraction is an integer, the float may be just below it,
  bool mayOvershoot = false;     // or just above.

  static Real of(double number, ElementType type);
  static Real of(const Expr& integer);

  // Each is unknown where rounding could change it.
  Expr integer() const;
  Expr floor() const;
  Expr ceil() const;
  Expr trunc() const;
};

// As a runtime computes them in that type.
Real add(const Real& a, const Real& b, ElementType type);
Real subtract(const Real& a, const Real& b, ElementType type);
Real multiply(const Real& a, const Real& b, ElementType type);
Real divide(const Real& a, const Real& b, ElementType type);

}  // namespace onnxscope::shapes
