#include "core/shapes/engine/real.h"

#include <bit>
#include <cmath>
#include <utility>

namespace onnxscope::shapes {
namespace {

constexpr double largestInteger = 0x1p53;
constexpr int64_t largestDenominator = 4096;

double roundedTo(ElementType type, double number) {
  return type == ElementType::Float64 ? number : static_cast<float>(number);
}

Expr integerFrom(double number) {
  return std::abs(number) <= largestInteger && number == std::floor(number) ? Expr(static_cast<int64_t>(number))
                                                                            : Expr();
}

bool isPowerOfTwo(const Expr& expr) { return expr.constant() > 0 && std::has_single_bit<uint64_t>(*expr.constant()); }

// The simple fraction that a float stands for, such as 1/3 or 7/10, by continued fractions.
Fraction meaningOf(double number) {
  if (const Expr whole = integerFrom(number); whole.isKnown()) return {whole};
  if (!(std::abs(number) < 0x1p23)) return {};
  int64_t previous = 0;
  int64_t denominator = 1;
  for (double rest = number; denominator <= largestDenominator;) {
    const double numerator = std::round(number * static_cast<double>(denominator));
    if (static_cast<float>(numerator / static_cast<double>(denominator)) == static_cast<float>(number)) {
      return {integerFrom(numerator), denominator};
    }
    rest = 1 / (rest - std::floor(rest));
    if (!(rest <= largestDenominator)) break;
    previous = std::exchange(denominator, static_cast<int64_t>(rest) * denominator + previous);
  }
  return {};
}

// The share by which a constant exceeds the fraction that it stands for.
long double excessOf(const Real& constant) {
  const auto numerator = constant.value.numerator.constant();
  const auto denominator = constant.value.denominator.constant();
  if (!numerator || !denominator) return NAN;
  return static_cast<long double>(*constant.number) * *denominator / *numerator - 1;
}

Real unsure(Fraction value) { return {std::move(value), {}, false, true, true}; }

// A product or quotient of `size` and `factor`. `direction` is -1 for a quotient.
Real scaled(Fraction value, const Real& size, const Real& factor, int direction, ElementType type) {
  if (!size.exact) return unsure(std::move(value));
  if (factor.exact) return {value, {}, isPowerOfTwo(value.denominator)};
  if (!factor.number) return unsure(std::move(value));
  // An error below a quarter of the last place is rounded away again.
  const long double excess = excessOf(factor) * direction;
  if (std::abs(excess) < (type == ElementType::Float64 ? 0x1p-54L : 0x1p-25L)) return {value, {}, false};
  if (rangeOf(value.numerator).low < 0 || rangeOf(value.denominator).low < 0) return unsure(std::move(value));
  return {value, {}, false, excess < 0, excess > 0};
}

}  // namespace

Real Real::of(double number, ElementType type) {
  Real real{{}, roundedTo(type, number)};
  real.value = meaningOf(*real.number);
  real.exact = *real.number == 0 || (isPowerOfTwo(real.value.denominator) && excessOf(real) == 0);
  return real;
}

Real Real::of(const Expr& integer) {
  return integer.constant() ? Real{{integer}, static_cast<double>(*integer.constant())} : Real{{integer}};
}

Expr Real::integer() const {
  if (number) return integerFrom(*number);
  return mayFallShort || mayOvershoot ? Expr() : value.integer();
}

Expr Real::floor() const { return number ? integerFrom(std::floor(*number)) : mayFallShort ? Expr() : value.floor(); }

Expr Real::ceil() const { return number ? integerFrom(std::ceil(*number)) : mayOvershoot ? Expr() : value.ceil(); }

Expr Real::trunc() const {
  if (number) return integerFrom(std::trunc(*number));
  if (rangeOf(value.numerator).low >= 0 && rangeOf(value.denominator).low >= 0) return floor();
  return mayFallShort || mayOvershoot ? Expr() : truncDiv(value.numerator, value.denominator);
}

Real add(const Real& a, const Real& b, ElementType type) {
  if (a.number && b.number) return Real::of(*a.number + *b.number, type);
  const Fraction sum = a.value + b.value;
  if (a.exact && b.exact) return {sum};
  const Real& rounded = a.exact ? b : a;
  const Real& other = a.exact ? a : b;
  if (!other.exact || other.value.denominator != 1) return unsure(sum);
  return {sum, {}, false, rounded.mayFallShort, rounded.mayOvershoot};
}

Real subtract(const Real& a, const Real& b, ElementType type) {
  const std::optional<double> number = b.number ? std::optional(-*b.number) : std::nullopt;
  return add(a, {Fraction{0} - b.value, number, b.exact, b.mayOvershoot, b.mayFallShort}, type);
}

Real multiply(const Real& a, const Real& b, ElementType type) {
  if (a.number && b.number) return Real::of(*a.number * *b.number, type);
  return a.exact ? scaled(a.value * b.value, a, b, 1, type) : scaled(a.value * b.value, b, a, 1, type);
}

Real divide(const Real& a, const Real& b, ElementType type) {
  if (a.number && b.number) return Real::of(*a.number / *b.number, type);
  return scaled(a.value / b.value, a, b, -1, type);
}

}  // namespace onnxscope::shapes
