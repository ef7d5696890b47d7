#include "core/shapes/rules/rules.h"

// ONNX Runtime's operators that generate text, or serve those that do.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

// The inputs are the prompt, the greatest and least lengths, the beams, how many of them to return and a penalty.
void beamSearch(Op& op) {
  op.setType(Int32);
  for (int i = 1; i < op.outputCount(); ++i) op.setType(op.has(5) && i < 3 ? op.type(5) : Float32, i);
  const Dim& batch = op.shapeOfAtLeast(0, 2)[0];
  const Dim returned = op.orFromData(op.scalar(4));
  op.setShape({batch, returned, op.orFromData(op.scalar(1))});
  op.setShape({batch, returned}, 1);
  Op::giveUp("gives scores whose shape turns on its decoder");
}

void greedySearch(Op& op) {
  op.setType(Int32);
  op.setType(Float32, 1);
  op.setShape({op.shape(0, 2)[0], op.orFromData(op.scalar(1))});
  Op::giveUp("gives scores whose shape turns on its decoder");
}

void nGramRepeatBlock(Op& op) {
  op.setType(op.type(1));
  op.copyShape(1);
  op.same(op.shape(0, 2)[0], op.shape(1, 2)[0], "the batches of the tokens and the scores");
}

// A path through the matrix, as a row of positions for each of its two axes.
void dynamicTimeWarping(Op& op) {
  op.setType(Int32);
  const Axes costs = op.shapeOfAtLeast(0, 2);
  op.setShape({{2}, op.dataSize(costs[-2] + costs[-1])});
}

}  // namespace

Family decodingRules() {
  return {
      {"ms:BeamSearch ms:WhisperBeamSearch", beamSearch},
      {"ms:GreedySearch ms:Sampling", greedySearch},
      {"ms:NGramRepeatBlock", nGramRepeatBlock},
      {"ms:DynamicTimeWarping", dynamicTimeWarping},
  };
}

}  // namespace onnxscope::shapes
