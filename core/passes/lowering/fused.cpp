#include <numbers>

#include "core/passes/lowering/families.h"

// ONNX Runtime's activations, and its products with an activation or a Transpose fused in.
namespace onnxscope::lowering {
namespace {

Var gelu(Var x) { return x * (unary("Erf", x / std::numbers::sqrt2) + 1) * 0.5; }

Vars exactGelu(Builder& b) { return {gelu(b.input(0) + b.optionalInput(1))}; }

Vars fastGelu(Builder& b) {
  const Var x = b.input(0) + b.optionalInput(1);
  const double factor = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return {x * 0.5 * (unary("Tanh", x * (x * x * (0.044715 * factor) + factor)) + 1)};
}

Vars quickGelu(Builder& b) {
  const Var x = b.input(0);
  return {x * unary("Sigmoid", x * b.real("alpha", 1.702F))};
}

Vars biasSplitGelu(Builder& b) {
  const int64_t half = knownSize(b.input(1), 0) / 2;
  const Var x = b.input(0) + b.input(1);
  return {slice(x, -1, 0, half) * gelu(slice(x, -1, half, 2 * half))};
}

Vars biasAdd(Builder& b) { return {b.input(0) + b.input(1) + b.input(2)}; }

// `batchIsInside` says that the first axis is the matrix's, and the batch follows it.
Var orientedMatrix(Var x, bool isTransposed, bool batchIsInside) {
  if (!isTransposed && !batchIsInside) return x;
  Dims order = countingFrom(0, knownRank(x));
  if (order.size() < 2) return x;
  if (batchIsInside) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (isTransposed) std::swap(order[order.size() - 2], order.back());
  return transpose(x, order);
}

Vars fusedMatMul(Builder& b) {
  const Var left = orientedMatrix(b.input(0), b.integer("transA", 0), b.integer("transBatchA", 0));
  const Var right = orientedMatrix(b.input(1), b.integer("transB", 0), b.integer("transBatchB", 0));
  return {matMul(left, right) * b.real("alpha", 1)};
}

Var activated(Var x, const std::string& activation, std::vector<Attribute> parameters) {
  if (activation.empty()) return x;
  const std::set<std::string_view> standard{"Elu",     "HardSigmoid", "LeakyRelu", "Relu", "Selu",
                                            "Sigmoid", "Softplus",    "Softsign",  "Tanh", "ThresholdedRelu"};
  require(standard.contains(activation), "its activation is not a standard operator");
  for (const Attribute& parameter : parameters)
    require(hasAttribute(activation, x.builder->site.opset(), parameter.name), "its activation has no such parameter");
  return unary(activation, x, std::move(parameters));
}

Vars fusedGemm(Builder& b) {
  const Var product =
      b.add("Gemm", {b.input(0), b.input(1), b.optionalInput(2)}, b.attributes({"alpha", "beta", "transA", "transB"}));
  std::vector<Attribute> parameters = b.attributes({"activation_alpha", "activation_beta", "activation_gamma"});
  for (Attribute& parameter : parameters) parameter.name.erase(0, parameter.name.find('_') + 1);
  return {activated(product, b.text("activation", ""), std::move(parameters))};
}

Vars fusedConv(Builder& b) {
  const Var sum = b.add("Conv", {b.input(0), b.input(1), b.optionalInput(2)},
                        b.attributes({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"})) +
                  b.optionalInput(3);
  const std::string activation = b.text("activation", "");
  const std::vector<float> values = b.reals("activation_params");
  require(values.size() <= 2, "its activation has too many parameters");
  if (activation == "Clip" && values.size() == 2) return {clip(sum, values[0], values[1])};
  std::vector<Attribute> parameters;
  for (const float value : values)
    parameters.push_back(Attribute::ofFloat(parameters.empty() ? "alpha" : "beta", value));
  return {activated(sum, activation, std::move(parameters))};
}

}  // namespace

Family fusedLowerings() {
  return {
      byFormula("Write GELU with Erf", {"com.microsoft.Gelu", "com.microsoft.BiasGelu"}, exactGelu),
      byFormula("Write FastGelu with Tanh", {"com.microsoft.FastGelu"}, fastGelu),
      byFormula("Write QuickGelu with Sigmoid", {"com.microsoft.QuickGelu"}, quickGelu),
      byFormula("Write BiasSplitGelu with Erf", {"com.microsoft.BiasSplitGelu"}, biasSplitGelu),
      byFormula("Write BiasAdd with Add", {"com.microsoft.BiasAdd"}, biasAdd),
      byFormula("Write FusedMatMul with MatMul", {"com.microsoft.FusedMatMul", "com.microsoft.TransposeMatMul"},
                fusedMatMul),
      byFormula("Write FusedGemm as Gemm and its activation", {"com.microsoft.FusedGemm"}, fusedGemm),
      byFormula("Write FusedConv as Conv and its activation", {"com.microsoft.FusedConv"}, fusedConv),
  };
}

}  // namespace onnxscope::lowering
