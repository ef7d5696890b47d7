#pragma once

#include "core/symbolic/algebra.h"

namespace onnxscope {

// A quotient of expressions that has not been rounded yet.
struct Fraction {
  Expr numerator;
  Expr denominator = 1;

  bool isKnown() const { return numerator.isKnown() && denominator.isKnown(); }
  // Unknown unless it is always an integer.
  Expr integer() const { return exactQuotient(numerator, denominator); }
  Expr floor() const { return floorDiv(numerator, denominator); }
  Expr ceil() const { return ceilDiv(numerator, denominator); }
};

inline Fraction operator+(const Fraction& a, const Fraction& b) {
  if (a.denominator == b.denominator) return {a.numerator + b.numerator, a.denominator};
  return {a.numerator * b.denominator + b.numerator * a.denominator, a.denominator * b.denominator};
}

inline Fraction operator-(const Fraction& a, const Fraction& b) { return a + Fraction{-b.numerator, b.denominator}; }

inline Fraction operator*(const Fraction& a, const Fraction& b) {
  return {a.numerator * b.numerator, a.denominator * b.denominator};
}

inline Fraction operator/(const Fraction& a, const Fraction& b) { return a * Fraction{b.denominator, b.numerator}; }

}  // namespace onnxscope
