#include "core/shapes/rules/rules.h"

// Operators that keep or broadcast their inputs' shapes, and through which no size is computed.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

// Before opset 7, the slopes go by channel.
void parametricRelu(Op& op) { op.opset() < 7 ? op.copyShape(0) : broadcasting<0, 1>(op); }

void dropout(Op& op) {
  op.copyShape(0);
  op.copyShape(0, 1);
  if (op.opset() >= 10 || !op.node().domain.empty()) op.setType(Bool, 1);
}

void softmax(Op& op) {
  op.copyShape(0);
  if (op.hasRank(0)) op.axis(op.integer("axis", op.opset() >= 13 ? -1 : 1), op.shape(0).size());
}

void withBias(Op& op) {
  op.copyShape(0);
  if (op.has(1)) op.same(op.shapeOfAtLeast(0, 1)[-1], op.shape(1)[-1], "the last axis and the bias");
}

void biasSplitGelu(Op& op) {
  const Axes x = op.shape(0, 3);
  op.setShape(x.with(2, op.divide(x[2], {2}, "the last axis")));
}

void swiGlu(Op& op) {
  op.copyShape(0);
  op.setShape(op.same(op.shape(0), op.shape(1), "the gate and the values"));
}

void gatedAdd(Op& op) {
  op.copyShape(0);
  const Shape x = op.same(op.shapeOfAtLeast(0, 1), op.shape(1), "the two terms");
  op.same(Axes(x).before(-1), op.shapeOfAtLeast(2, 1).before(-1), "the rows of the terms and of the gate");
}

void engramGate(Op& op) {
  const Shape keys = op.same(op.shape(0, 4), op.shape(1, 4), "the keys and the queries");
  op.same(Axes(keys).without(2), op.shape(2, 3), "the keys and the values");
  for (const int i : {0, 1}) op.setShape(keys, i);
}

// The shape of one of the streams, which are [..., streams, width] or have those two axes in one.
Shape oneStream(Op& op, int gates) {
  const Dim streams{op.integer("num_branches", 0)};
  const Axes x = op.shapeOfAtLeast(0, streams.expr == 0 ? 2 : 1);
  const Shape one = streams.expr == 0 ? x.without(-2) : x.with(-1, op.divide(x[-1], streams, "the last axis"));
  const Axes rows = Axes(one).before(-1);
  op.same(rows, op.shapeOfAtLeast(gates, rows.size()).before(rows.size()), "the rows of the streams and of the gates");
  return one;
}

void mixStreams(Op& op) { op.setShape(oneStream(op, 1)); }

void updateStreams(Op& op) {
  op.copyShape(0);
  op.same(oneStream(op, 2), op.shape(1), "a stream and what is added to it");
}

// With a third input, the first holds activations that it projects to scores.
void routeToExperts(Op& op) {
  for (const int i : {1, 2}) op.setType(Float32, i);
  const Axes x = op.shapeOfAtLeast(0, 1);
  const Dim experts = op.same(op.has(2) ? op.shape(2, 2)[0] : x[-1], op.shape(1, 1)[0], "the experts and their biases");
  for (const int i : {0, 1, 2}) op.setShape({op.product(x.before(-1)), experts}, i);
}

void retyped(Op& op) {
  op.setType(op.typeAttribute("dtype", op.type(0)));
  op.copyShape(0);
}

void bitCast(Op& op) {
  op.setType(op.typeAttribute("to", Undefined));
  op.copyShape(0);
}

void quantize(Op& op) {
  op.setType(op.has(2) ? op.type(2) : op.typeAttribute("output_dtype", UInt8));
  op.copyShape(0);
}

void dequantize(Op& op) {
  op.setType(op.typeAttribute("output_dtype", op.type(1)));
  op.copyShape(0);
}

void dynamicQuantize(Op& op) {
  op.setType(UInt8, 0);
  op.setType(Float32, 1);
  op.setType(UInt8, 2);
  op.copyShape(0);
  op.setShape({}, 1);
  op.setShape({}, 2);
}

// The inputs are R, T, then groups of n: the tensors, their gradients and their states. The gradients have no output.
void optimizer(Op& op) {
  const int tensors = op.inputCount() - 2 - op.outputCount();
  for (int i = 0; tensors > 0 && i < op.outputCount(); ++i) {
    op.setType(op.type(2 + i % tensors), i);
    op.copyShape(2 + i % tensors, i);
  }
}

}  // namespace

void broadcastInputs(Op& op, std::span<const int> inputs) {
  std::optional<Shape> shape;
  for (const int input : inputs) {
    if (!op.hasRank(input)) return;
    shape = shape ? op.broadcast(*shape, op.shape(input)) : op.in(input).shape;
  }
  op.out().shape = std::move(shape);
}

Family elementwiseRules() {
  return {
      {"Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Cos Cosh CumProd CumSum Elu Erf Exp Gelu HardSigmoid "
       "HardSwish LeakyRelu Log Mish Selu Shrink Sigmoid Sin Sinh Softplus Softsign Swish Tan Tanh "
       "ThresholdedRelu Trilu ReverseSequence Expm1 Log1p",
       likeInput},
      {"Affine ImageScaler ParametricSoftplus Scale ScaledTanh", likeInput},
      {"ms:Gelu ms:QuickGelu ms:BiasSoftmax ms:BiasAdd ms:Trilu ms:Inverse ms:QLinearLeakyRelu ms:QLinearSigmoid "
       "ms:QLinearSoftmax ms:MoE ms:QMoE ms:ScaledSiLU",
       likeInput},
      {"Hardmax LogSoftmax Softmax", softmax},
      {"IsInf IsNaN", giving<Bool>},
      {"BitShift BitwiseAnd BitwiseOr BitwiseXor ms:ComplexMul ms:ComplexMulConj", broadcasting<0, 1>},
      {"PRelu", parametricRelu},
      {"ms:QLinearAdd ms:QLinearMul", broadcasting<0, 3>},
      {"ms:QLinearWhere", typedLike<1, broadcasting<0, 1, 4>>},
      {"ms:MulInteger", giving<Int32, broadcasting<0, 2>>},
      {"Dropout ms:BiasDropout", dropout},
      {"ms:BiasGelu ms:FastGelu", withBias},
      {"ms:BiasSplitGelu", biasSplitGelu},
      {"Bernoulli EyeLike RandomNormalLike RandomUniformLike", retyped},
      {"SwiGLU", swiGlu},
      {"ms:GatedAdd", gatedAdd},
      {"ms:EngramGate", engramGate},
      {"ms:HyperConnectionPreMix", mixStreams},
      {"ms:HyperConnectionPostMix", updateStreams},
      {"ms:MoEGroupRouter", routeToExperts},
      {"BitCast", bitCast},
      {"QuantizeLinear ms:QuantizeLinear", quantize},
      {"DequantizeLinear ms:DequantizeLinear", dequantize},
      {"DynamicQuantizeLinear", dynamicQuantize},
      {"training:Adagrad training:Adam training:Momentum", optimizer},
  };
}

}  // namespace onnxscope::shapes
