#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

using enum ElementType;

void perChannel(Op& op) {
  op.copyShape(0);
  const Axes x = op.shape(0);
  if (x.size() >= 2 && op.shape(1).size() == 1) op.same(x[1], op.shape(1)[0], "the input's channels and the scale's");
}

void batchNormalization(Op& op) {
  for (int i = 1; i < op.outputCount(); ++i) {
    op.setType(op.type(3), i);
    op.copyShape(3, i);
  }
  perChannel(op);
}

void groupNormalization(Op& op) {
  op.copyShape(0);
  op.divide(op.shapeOfAtLeast(0, 2)[1], {op.positive("num_groups")}, "the number of channels");
}

// The later outputs are statistics, with the normalised axes at 1.
void layerNormalization(Op& op) {
  for (int i = 1; i < 3; ++i) op.setType(op.typeAttribute("stash_type", Float32), i);
  op.copyShape(0);
  if (!op.hasRank(0)) return;
  const Axes x = op.shape(0);
  const int axis = op.axis(op.integer("axis", -1), x.size());
  for (int i = 1; i < op.outputCount(); ++i) op.setShape(join({x.before(axis), Shape(x.size() - axis, {1})}), i);
  if (op.hasRank(1)) op.requireBroadcastsTo(op.shape(1), x);
}

void skipLayerNormalization(Op& op) {
  op.copyShape(0);
  op.copyShape(0, 3);
  for (int i = 1; i < 3; ++i) op.setType(Float32, i);
  const Axes x = op.shapeOfAtLeast(0, 2);
  for (int i = 1; i < 3; ++i) op.setShape(x.with(-1, {1}), i);
  op.same(x.from(-2), op.shapeOfAtLeast(1, 2).from(-2), "the last two axes of the input and the skip");
  op.same(x[-1], op.shape(2)[-1], "the last axis and the scale");
}

void gatedRmsNorm(Op& op) {
  op.copyShape(0);
  op.divide(op.shapeOfAtLeast(0, 1)[-1], op.shape(1, 1)[0], "the last axis");
  op.same(op.shape(0), op.shape(2), "the input and the gate");
}

void skipGroupNorm(Op& op) {
  op.copyShape(0);
  op.copyShape(0, 1);
}

// The inputs are ids, segment ids, the tables of words, positions and segments, scale, bias, mask and positions.
void embedLayerNormalization(Op& op) {
  const bool quantized = op.node().opType.starts_with('Q');
  for (const int i : {0, 2}) op.setType(quantized ? Float32 : op.type(2), i);
  op.setType(Int32, 1);
  const Axes ids = op.shape(0, 2);
  for (const int input : {1, 7}) {
    if (op.has(input)) op.same(ids, op.shape(input, 2), "the ids and their mask or segments");
  }
  const Dim& positions = op.shape(3, 2)[0];
  if (quantized || !op.has(8)) {
    op.require(unlessEmpty(isAtMost(ids[1], positions), isEmpty(ids)), Demand::Index, {positions, ids[1]},
               "{} tokens are too many for a table of {} positions", ids[1], positions);
  } else {
    op.requireBroadcastsTo(op.shape(8), ids);
  }
  for (const int i : {0, 2}) op.setShape({ids[0], ids[1], op.shape(2, 2)[1]}, i);
  op.setShape({ids[0]}, 1);
}

}  // namespace

Family normalizationRules() {
  return {
      {"LRN LpNormalization MeanVarianceNormalization ms:GroupNorm ms:BranchwiseRMSNorm", likeInput},
      {"ms:GatedRMSNorm", gatedRmsNorm},
      {"InstanceNormalization", perChannel},
      {"BatchNormalization", batchNormalization},
      {"GroupNormalization", groupNormalization},
      {"LayerNormalization",
       [](Op& op) { op.opset() < 17 ? typedLike<1, layerNormalization>(op) : layerNormalization(op); }},
      {"RMSNormalization SimplifiedLayerNormalization", typedLike<1, layerNormalization>},
      {"ms:SkipLayerNormalization ms:SkipSimplifiedLayerNormalization", skipLayerNormalization},
      {"ms:SkipGroupNorm", skipGroupNorm},
      {"ms:EmbedLayerNormalization ms:QEmbedLayerNormalization", embedLayerNormalization},
  };
}

}  // namespace onnxscope::shapes
