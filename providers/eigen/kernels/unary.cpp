#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

void apply(Call& call, FunctionRef<double(double)> function) {
  call.output(mapped(call.input(0), call.input(0).type(), function));
}

template <double (*Function)(double)>
void plain(Call& call) {
  apply(call, [](double x) { return Function(x); });
}

template <UnaryOp Op, double (*Function)(double)>
void vectorised(Call& call) {
  const ElementType type = call.input(0).type();
  if (carrierOf(type) != ElementType::Float32) return plain<Function>(call);
  const Tensor x = converted<float>(call.takeInput(0));
  call.output(mapped(Op, x), type);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x)); }
double softsign(double x) { return x / (1 + std::abs(x)); }
double mish(double x) { return x * std::tanh(softplus(x)); }
double reciprocal(double x) { return 1 / x; }

double signOf(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
double unitClamp(double x) { return x > 1 ? 1 : x < 0 ? 0 : x; }
double hardSwish(double x) { return x * unitClamp(x / 6 + 0.5); }
double geluByErf(double x) { return x / 2 * (1 + std::erf(x * M_SQRT1_2)); }
double geluByTanh(double x) { return x / 2 * (1 + std::tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x))); }

void absolute(Call& call) {
  if (isFloating(call.input(0).type())) return plain<std::fabs>(call);
  call.output(combined(BinaryOp::Leak, call.takeInput(0), integerTensor({-1}, {})));
}

void negate(Call& call) { call.output(combined(BinaryOp::Mul, call.takeInput(0), scalarOf(-1))); }

void relu(Call& call) { call.output(combined(BinaryOp::Max, call.takeInput(0), scalarOf(0))); }

void gelu(Call& call) {
  if (call.choice("approximate", {"none", "tanh"}) == "tanh") return vectorised<UnaryOp::GeluByTanh, geluByTanh>(call);
  vectorised<UnaryOp::Gelu, geluByErf>(call);
}

void leakyRelu(Call& call) {
  call.output(combined(BinaryOp::Leak, call.takeInput(0), scalarOf(call.real("alpha", 0.01))));
}

void thresholdedRelu(Call& call) {
  apply(call, [alpha = call.real("alpha", 1)](double x) { return x > alpha ? x : 0; });
}

void elu(Call& call) {
  apply(call, [alpha = call.real("alpha", 1)](double x) { return x < 0 ? alpha * std::expm1(x) : x; });
}

void celu(Call& call) {
  apply(call, [alpha = call.real("alpha", 1)](double x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; });
}

void selu(Call& call) {
  const double alpha = call.real("alpha", 1.67326319217681884765625);
  const double gamma = call.real("gamma", 1.05070102214813232421875);
  apply(call, [=](double x) { return gamma * (x < 0 ? alpha * std::expm1(x) : x); });
}

void hardSigmoid(Call& call) {
  const double alpha = call.real("alpha", 0.2);
  const double beta = call.real("beta", 0.5);
  apply(call, [=](double x) { return unitClamp(alpha * x + beta); });
}

void shrink(Call& call) {
  const double bias = call.real("bias", 0);
  const double lambda = call.real("lambd", 0.5);
  apply(call, [=](double x) { return x < -lambda ? x + bias : x > lambda ? x - bias : 0; });
}

void test(Call& call, FunctionRef<bool(double)> predicate) {
  call.output(mapped(call.input(0), ElementType::Float32, [&](double x) { return predicate(x) ? 1. : 0.; }),
              ElementType::Bool);
}

void isInf(Call& call) {
  const bool negative = call.flag("detect_negative", true);
  const bool positive = call.flag("detect_positive", true);
  test(call, [=](double x) { return std::isinf(x) && (x < 0 ? negative : positive); });
}

// In two's complement, ~x is -1 - x.
void bitwiseNot(Call& call) {
  call.output(combined(BinaryOp::Sub, integerTensor({-1}, {}), call.input(0)), call.input(0).type());
}

void logicalNot(Call& call) {
  const Tensor& x = call.input(0);
  call.output(zipped<uint8_t>(x, x, [](uint8_t value, uint8_t) { return value == 0; }));
}

constexpr NamedKernel unaryTable[] = {
    {"Abs", absolute},
    {"Acos", plain<std::acos>},
    {"Acosh", plain<std::acosh>},
    {"Asin", plain<std::asin>},
    {"Asinh", plain<std::asinh>},
    {"Atan", plain<std::atan>},
    {"Atanh", plain<std::atanh>},
    {"BitwiseNot", bitwiseNot},
    {"Ceil", plain<std::ceil>},
    {"Celu", celu},
    {"Cos", plain<std::cos>},
    {"Cosh", plain<std::cosh>},
    {"Elu", elu},
    {"Erf", vectorised<UnaryOp::Erf, std::erf>},
    {"Exp", vectorised<UnaryOp::Exp, std::exp>},
    {"Floor", plain<std::floor>},
    {"Gelu", gelu},
    {"HardSigmoid", hardSigmoid},
    {"HardSwish", vectorised<UnaryOp::HardSwish, hardSwish>},
    {"IsInf", isInf},
    {"IsNaN", [](Call& call) { test(call, [](double x) { return std::isnan(x); }); }},
    {"LeakyRelu", leakyRelu},
    {"Log", plain<std::log>},
    {"Mish", plain<mish>},
    {"Neg", negate},
    {"Not", logicalNot},
    {"Reciprocal", plain<reciprocal>},
    {"Relu", relu},
    {"Round", plain<std::nearbyint>},
    {"Selu", selu},
    {"Shrink", shrink},
    {"Sigmoid", vectorised<UnaryOp::Sigmoid, sigmoid>},
    {"Sign", plain<signOf>},
    {"Sin", plain<std::sin>},
    {"Sinh", plain<std::sinh>},
    {"Softplus", plain<softplus>},
    {"Softsign", plain<softsign>},
    {"Sqrt", vectorised<UnaryOp::Sqrt, std::sqrt>},
    {"Tan", plain<std::tan>},
    {"Tanh", vectorised<UnaryOp::Tanh, std::tanh>},
    {"ThresholdedRelu", thresholdedRelu},
};

}  // namespace

KernelTable unaryKernels() { return unaryTable; }

}  // namespace onnxscope::eigen
