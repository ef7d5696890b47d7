#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

// Before opset 7, `axis` says where the second operand's axes lie among those of the first.
Tensor secondOperand(const Call& call) {
  const Tensor& b = call.input(1);
  if (call.opset >= 7 || !call.attribute("axis")) return b;
  const int rank = call.input(0).rank();
  return b.reshaped(b.dims() + Dims(std::max(rank - call.axis(rank, 0) - b.rank(), 0), 1));
}

template <class Function>
Tensor zippedNumbers(const Tensor& a, const Tensor& b, Function function) {
  return withCarrier(a.type(), [&]<class T>(T) { return zipped<T>(converted<T>(a), converted<T>(b), function); });
}

void arithmetic(Call& call, BinaryOp op) {
  Tensor b = secondOperand(call);
  Tensor a = call.takeInput(0);
  call.inputs.clear();
  const bool commutes = op == BinaryOp::Add || op == BinaryOp::Mul;
  if (commutes && !a.isUnique() && b.isUnique() && broadcastsTo(a.dims(), b.dims())) std::swap(a, b);
  call.output(combined(op, std::move(a), b));
}

Tensor folded(const Call& call, BinaryOp op) {
  Tensor result = converted(call.input(0), carrierOf(call.input(0).type()));
  for (size_t i = 1; i < call.inputs.size(); ++i) result = combined(op, std::move(result), call.input(i));
  return result;
}

template <BinaryOp Op>
void fold(Call& call) {
  call.output(folded(call, Op), call.input(0).type());
}

void mean(Call& call) {
  call.output(combined(BinaryOp::Div, folded(call, BinaryOp::Add), integerTensor({std::ssize(call.inputs)}, {})),
              call.input(0).type());
}

void clip(Call& call) {
  Tensor x = call.takeInput(0);
  for (const auto& [slot, name] : {std::pair{1, "min"}, std::pair{2, "max"}}) {
    const BinaryOp op = slot == 1 ? BinaryOp::Max : BinaryOp::Min;
    if (call.has(slot)) x = combined(op, std::move(x), call.single(slot).reshaped({}));
    if (call.attribute(name)) x = combined(op, std::move(x), scalarOf(call.real(name, 0)));
  }
  call.output(x);
}

template <bool Swapped, bool OrEqual>
void less(Call& call) {
  const Tensor& a = call.input(0);
  const Tensor b = secondOperand(call);
  call.output(zippedNumbers(a, b, [](auto x, auto y) { return (Swapped ? y < x : x < y) || (OrEqual && x == y); }));
}

void equal(Call& call) {
  const auto same = [](const auto& x, const auto& y) { return x == y; };
  const Tensor& a = call.input(0);
  const Tensor b = secondOperand(call);
  call.output(a.type() == ElementType::String ? zipped<std::string>(a, b, same) : zippedNumbers(a, b, same));
}

template <class Function>
void logical(Call& call) {
  call.output(zipped<uint8_t>(call.input(0), secondOperand(call),
                              [](uint8_t x, uint8_t y) -> bool { return Function{}(x != 0, y != 0); }));
}

void onBits(Call& call, FunctionRef<uint64_t(uint64_t, uint64_t)> function) {
  call.output(zipped<uint64_t>(converted<uint64_t>(call.input(0)), converted<uint64_t>(call.input(1)), function),
              call.input(0).type());
}

template <class Function>
void bitwise(Call& call) {
  onBits(call, Function{});
}

void bitShift(Call& call) {
  const bool left = call.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  onBits(call, [left](uint64_t x, uint64_t places) { return places >= 64 ? 0 : left ? x << places : x >> places; });
}

void modulo(Call& call) {
  const Tensor& a = call.input(0);
  const bool signOfDividend = call.flag("fmod");
  require(signOfDividend || !isFloating(a.type()), "fmod must be 1 for {}", a.type());
  if (!isFloating(a.type()) && a.count() > 0) requireNoZero(call.input(1));
  const auto remainder = [=]<class T>(T x, T y) -> T {
    if constexpr (std::is_floating_point_v<T>) {
      return std::fmod(x, y);
    } else if constexpr (std::is_signed_v<T>) {
      const T rest = y == -1 ? 0 : x % y;
      return !signOfDividend && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
    } else {
      return x % y;
    }
  };
  call.output(zippedNumbers(a, call.input(1), remainder), a.type());
}

int64_t integerPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

void power(Call& call) {
  const Tensor& x = call.input(0);
  const Tensor y = secondOperand(call);
  if (!isFloating(x.type()) && !isFloating(y.type())) {
    return call.output(zipped<int64_t>(converted<int64_t>(x), converted<int64_t>(y), integerPower), x.type());
  }
  const double exponent = y.count() == 1 && y.rank() <= x.rank() ? y.number(0) : 0;
  if (exponent == 2 || exponent == 3) {
    const Tensor base = converted(x, carrierOf(x.type()));
    Tensor square = combined(BinaryOp::Mul, base, base);
    return call.output(exponent == 2 ? square : combined(BinaryOp::Mul, std::move(square), base), x.type());
  }
  const auto raise = [](double base, double to) { return std::pow(base, to); };
  call.output(zipped<double>(converted<double>(x), converted<double>(y), raise), x.type());
}

void parametricRelu(Call& call) {
  const Tensor& x = call.input(0);
  Tensor slope = call.input(1);
  if (call.opset < 7 && slope.rank() == 1 && x.rank() > 2) slope = slope.reshaped(slope.dims() + Dims(x.rank() - 2, 1));
  require(broadcastsTo(slope.dims(), x.dims()), "{} must broadcast to {}", call.operand(1), call.operand(0));
  call.output(combined(BinaryOp::Leak, x, slope));
}

constexpr NamedKernel binaryTable[] = {
    {"Add", [](Call& call) { arithmetic(call, BinaryOp::Add); }},
    {"And", logical<std::bit_and<>>},
    {"BitShift", bitShift},
    {"BitwiseAnd", bitwise<std::bit_and<>>},
    {"BitwiseOr", bitwise<std::bit_or<>>},
    {"BitwiseXor", bitwise<std::bit_xor<>>},
    {"Clip", clip},
    {"Div", [](Call& call) { arithmetic(call, BinaryOp::Div); }},
    {"Equal", equal},
    {"Greater", less<true, false>},
    {"GreaterOrEqual", less<true, true>},
    {"Less", less<false, false>},
    {"LessOrEqual", less<false, true>},
    {"Max", fold<BinaryOp::Max>},
    {"Mean", mean},
    {"Min", fold<BinaryOp::Min>},
    {"Mod", modulo},
    {"Mul", [](Call& call) { arithmetic(call, BinaryOp::Mul); }},
    {"Or", logical<std::bit_or<>>},
    {"PRelu", parametricRelu},
    {"Pow", power},
    {"Sub", [](Call& call) { arithmetic(call, BinaryOp::Sub); }},
    {"Sum", fold<BinaryOp::Add>},
    {"Where", [](Call& call) { call.output(selected(call.input(0), call.input(1), call.input(2))); }},
    {"Xor", logical<std::bit_xor<>>},
};

}  // namespace

KernelTable binaryKernels() { return binaryTable; }

}  // namespace onnxscope::eigen
