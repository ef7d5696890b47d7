#include <cmath>

#include "core/passes/lowering/families.h"
#include "core/tensor/rounding.h"

// Operators on bits and remainders, in the four rules of arithmetic.
namespace onnxscope::lowering {
namespace {

// In a signed type that holds every value.
Var asSigned(Var x) {
  require(isInteger(x.type) && x.type != ElementType::UInt64, "no signed type holds its values");
  const bool needsInt64 = x.type == ElementType::Int64 || x.type == ElementType::UInt32;
  return cast(x, needsInt64 ? ElementType::Int64 : ElementType::Int32);
}

// It has the sign of `a`.
Var remainderOf(Var a, VarOrNumber divisor) { return a - a / divisor * divisor; }

Var powersOfTwo(Builder& b, int count, ElementType type) {
  Dims powers(count);
  for (int i = 0; i < count; ++i) powers[i] = int64_t{1} << i;
  return cast(b.list(powers), type);
}

// The bits lie along a new last axis. That of the sign weighs as much as the least number of the type.
Var commonBits(Var x, Var y, ElementType type) {
  require(bitWidth(type) <= 32, "its sum over 64 bits may be rounded");
  const double least = limitsOf(type).first;
  const Var weights = powersOfTwo(*x.builder, bitWidth(type) - (isSigned(type) ? 1 : 0), x.type);
  const auto signOf = [](Var value) { return cast(less(value, 0.0), value.type); };
  const auto bitsOf = [&](Var value) {
    return remainderOf(unsqueeze(isSigned(type) ? value - signOf(value) * least : value, {-1}) / weights, 2);
  };
  const Var sum = reduce("ReduceSum", bitsOf(x) * bitsOf(y) * weights, {-1}, false);
  return isSigned(type) ? sum + signOf(x) * signOf(y) * least : sum;
}

Vars bitwise(Builder& b) {
  const ElementType type = b.input(0).type;
  const Var x = asSigned(b.input(0));
  if (b.node.is("BitwiseNot")) return {cast((isSigned(type) ? -1 : limitsOf(type).second) - x, type)};
  const Var y = asSigned(b.input(1));
  const Var common = commonBits(x, y, type);
  if (b.node.is("BitwiseAnd")) return {cast(common, type)};
  return {cast((x - common) + (b.node.is("BitwiseOr") ? y : y - common), type)};
}

Vars bitShift(Builder& b) {
  const ElementType type = b.input(0).type;
  const Var x = asSigned(b.input(0));
  const Var amount = asSigned(b.input(1));
  const Var isWithin = less(amount, bitWidth(type));
  const Var factor = gather(powersOfTwo(b, bitWidth(type), x.type), where(isWithin, amount, 0.0));
  const Var shifted =
      b.text("direction", "") == "LEFT" ? remainderOf(x * factor, limitsOf(type).second + 1) : x / factor;
  return {cast(where(isWithin, shifted, 0.0), type)};
}

Vars integerModulo(Builder& b) {
  const Var divisor = asSigned(b.input(1));
  Var rest = remainderOf(asSigned(b.input(0)), divisor);
  if (b.integer("fmod", 0) == 0) {
    const Var hasOtherSign =
        either(both(less(rest, 0.0), greater(divisor, 0.0)), both(greater(rest, 0.0), less(divisor, 0.0)));
    rest = where(hasOtherSign, rest + divisor, rest);
  }
  return {cast(rest, b.input(0).type)};
}

}  // namespace

Family integerLowerings() {
  constexpr std::string_view title = "Write operators on bits as arithmetic";
  return {
      byFormula(title, {"BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor"}, bitwise),
      byFormula(title, {"BitShift"}, bitShift),
      byFormula("Write Mod with Div", {"Mod"}, integerModulo),
  };
}

}  // namespace onnxscope::lowering
