#include "core/ops/descriptions.h"

namespace onnxscope::ops {
namespace {

using enum Category;
using Rows = std::vector<DescribedOperators>;

constexpr Operand data;
constexpr Operand weight{Role::Weight};
constexpr Operand shape{Role::Shape};
constexpr Operand axisList{Role::Axes};
constexpr Operand parts{Role::Parts};
constexpr Operand setting{Role::Parameter};
constexpr Operand typeOnly{Role::TypeOnly};
constexpr Operand shapeOnly{Role::ShapeOnly};

constexpr Operand settingLike(double example) { return {.role = Role::Parameter, .example = example}; }
constexpr Operand indicesInto(int table, int axis = 0) {
  return {.role = Role::Indices, .table = table, .tableAxis = axis};
}

constexpr uint32_t rearranges = Rearranges | Copies;
constexpr uint32_t view = View | rearranges;

Description elementwise(Category category, uint32_t traits = 0, std::vector<Operand> operands = {}) {
  return {category, Elementwise | traits, AxisRule::Broadcast, 0, std::move(operands)};
}

Description layer(AxisRule axes, Cost cost, std::vector<Operand> operands = {data, weight}) {
  return {.category = Layer, .axes = axes, .operands = std::move(operands), .cost = cost};
}

Description attention(AxisRule axes, Cost cost, int cache) {
  return {.category = Layer, .axes = axes, .cost = cost, .cache = cache};
}

Rows layerRows() {
  const std::vector quantizedProduct{data, setting, setting, weight, setting, setting, setting, setting};
  return {
      {"MatMul ms:DynamicQuantizeMatMul ms:GemmFastGelu MatMulInteger ms:MatMulInteger16 ms:MatMulIntegerToFloat",
       layer(AxisRule::MatMul, Cost::MatMul)},
      {"QLinearMatMul", layer(AxisRule::MatMul, Cost::MatMul, quantizedProduct)},
      {"ms:FusedMatMul ms:FusedMatMulActivation ms:TransposeMatMul ms:MatMulNBits ms:MatMulBnb4",
       layer(AxisRule::Unknown, Cost::MatMul)},
      {"Gemm ms:FusedGemm ms:GemmFloat8", layer(AxisRule::Gemm, Cost::Gemm)},
      {"ms:QGemm", layer(AxisRule::Gemm, Cost::Gemm, {data, setting, setting, weight})},
      {"Einsum", layer(AxisRule::Einsum, Cost::Einsum, {})},
      {"Conv ConvInteger DeformConv ms:FusedConv ms:NhwcConv ms:NhwcFusedConv nchwc:Conv",
       layer(AxisRule::PerSample, Cost::Convolution)},
      {"QLinearConv ms:QLinearConv", layer(AxisRule::PerSample, Cost::Convolution, quantizedProduct)},
      {"ConvTranspose", layer(AxisRule::PerSample, Cost::TransposedConvolution)},
      {"CausalConvWithState ms:CausalConvWithState", layer(AxisRule::PerSample, Cost::Convolution)},
      {"ms:VarlenCausalConvWithState", layer(AxisRule::Unknown, Cost::Convolution)},
      {"GRU LSTM RNN ms:DynamicQuantizeLSTM", layer(AxisRule::Recurrent, Cost::Recurrent, {data, weight, weight})},
      {"Attention", attention(AxisRule::PerSample, Cost::Attention, 4)},
      {"ms:MultiHeadAttention", attention(AxisRule::PerSample, Cost::Attention, 6)},
      {"ms:GroupQueryAttention", attention(AxisRule::PerSample, Cost::GroupQueryAttention, 3)},
      {"ms:Attention", attention(AxisRule::PerSample, Cost::ProjectingAttention, 4)},
      {"ms:QAttention", attention(AxisRule::PerSample, Cost::ProjectingAttention, 8)},
      {"LinearAttention ms:LinearAttention", {.category = Layer, .axes = AxisRule::PerSample}},
      {"preview:FlexAttention", {.category = Layer, .traits = HasSubgraphs}},
      {"ms:DecoderMaskedMultiHeadAttention ms:DecoderMaskedSelfAttention ms:GatedDeltaNet ms:LongformerAttention "
       "ms:MoE ms:PackedAttention ms:PackedMultiHeadAttention ms:PagedAttention ms:QMoE ms:SparseAttention",
       {Layer}},
  };
}

Rows activationRows() {
  return {
      {"Celu Elu Erf Gelu HardSigmoid HardSwish LeakyRelu Mish PRelu Relu Selu Shrink Sigmoid Softplus Softsign SwiGLU "
       "Swish Tanh ms:Gelu ms:QuickGelu",
       elementwise(Activation)},
      {"ParametricSoftplus ScaledTanh ThresholdedRelu", elementwise(Activation, Unofficial)},
      {"Clip", elementwise(Activation, 0, {data, settingLike(0), settingLike(1)})},
      {"ms:BiasGelu ms:FastGelu ms:QLinearLeakyRelu ms:QLinearSigmoid ms:ScaledSiLU",
       {.category = Activation, .axes = AxisRule::PerElement}},
      {"Hardmax LogSoftmax Softmax", {.category = Activation, .axes = AxisRule::Softmax, .defaultAxis = -1}},
      {"ms:BiasSoftmax ms:BiasSplitGelu ms:LinearAttentionGate ms:EngramGate ms:QLinearSoftmax", {Activation}},
  };
}

Rows normalizationRows() {
  return {
      {"BatchNormalization GroupNormalization InstanceNormalization LRN ms:GroupNorm ms:SkipGroupNorm",
       {.category = Normalization, .axes = AxisRule::PerSample}},
      {"RMSNormalization", {.category = Normalization, .axes = AxisRule::FromAxis, .defaultAxis = -1}},
      {"LayerNormalization SimplifiedLayerNormalization",
       {.category = Normalization, .traits = Unofficial, .axes = AxisRule::FromAxis, .defaultAxis = -1}},
      {"LpNormalization ms:SkipLayerNormalization ms:SkipSimplifiedLayerNormalization ms:GatedRMSNorm",
       {.category = Normalization, .axes = AxisRule::AlongAxis, .defaultAxis = -1}},
      {"MeanVarianceNormalization", {Normalization, Unofficial}},
      {"ms:BranchwiseRMSNorm ms:QEmbedLayerNormalization", {Normalization}},
      {"ms:EmbedLayerNormalization",
       {.category = Normalization,
        .operands = {indicesInto(2), indicesInto(4), data, data, data, data, data, {.example = 1}, indicesInto(3)}}},
      {"Dropout", elementwise(Normalization, Random, {data, settingLike(0.5), settingLike(0)})},
      {"ms:BiasDropout", {Normalization, Random}},
  };
}

Rows reductionRows() {
  return {
      {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
       "ReduceSumSquare",
       {.category = Reduction, .axes = AxisRule::Reduce, .operands = {data, axisList}}},
      {"ArgMax ArgMin", {.category = Reduction, .axes = AxisRule::ArgReduce}},
      {"CumProd CumSum", {.category = Reduction, .axes = AxisRule::Cumulative, .operands = {data, settingLike(0)}}},
      {"TopK",
       {.category = Reduction, .axes = AxisRule::AlongAxis, .defaultAxis = -1, .operands = {data, settingLike(1)}}},
      {"AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample LpPool MaxPool ms:GridSample "
       "ms:MaxpoolWithMask ms:NhwcMaxPool ms:QLinearAveragePool ms:QLinearGlobalAveragePool nchwc:AveragePool "
       "nchwc:GlobalAveragePool nchwc:GlobalMaxPool nchwc:MaxPool",
       {.category = Reduction, .axes = AxisRule::PerSample}},
      {"MaxUnpool", {.category = Reduction, .operands = {data, data, shape}}},
      {"Resize", {.category = Reduction, .axes = AxisRule::Resize, .operands = {data, setting, settingLike(1), shape}}},
      {"Upsample nchwc:Upsample",
       {.category = Reduction, .axes = AxisRule::Resize, .operands = {data, settingLike(1)}}},
      {"RoiAlign", {.category = Reduction, .operands = {data, data, indicesInto(0)}}},
      {"NonMaxSuppression",
       {.category = Reduction, .operands = {data, data, settingLike(10), settingLike(0.5), settingLike(0)}}},
      {"MaxRoiPool ms:CropAndResize ms:HyperConnectionPreMix ms:QLinearReduceMean", {Reduction}},
  };
}

Rows arithmeticRows() {
  return {
      {"Abs Acos Acosh Asin Asinh Atan Atanh BitShift BitwiseNot Ceil Cos Cosh Div Exp Expm1 Floor IsInf IsNaN Log "
       "Log1p Mod Neg Not Pow Reciprocal Round Sign Sin Sinh Sqrt Sub Tan Where",
       elementwise(Arithmetic)},
      {"Add And BitwiseAnd BitwiseOr BitwiseXor Equal Max Mean Min Mul Or Sum Xor",
       elementwise(Arithmetic, Commutative)},
      {"Greater GreaterOrEqual Less LessOrEqual", elementwise(Arithmetic, Orders)},
      {"RotaryEmbedding",
       {.category = Arithmetic, .axes = AxisRule::PerSample, .operands = {data, data, data, indicesInto(1)}}},
      {"ms:RotaryEmbedding ms:MRotaryEmbedding", {.category = Arithmetic, .operands = {data, indicesInto(2)}}},
      {"DFT", {.category = Arithmetic, .operands = {data, setting, settingLike(-2)}}},
      {"Det STFT ms:BiasAdd ms:GatedAdd ms:GemmaRotaryEmbedding ms:HyperConnectionPostMix ms:QLinearAdd ms:QLinearMul "
       "ms:QLinearWhere",
       {Arithmetic}},
  };
}

Rows indexingRows() {
  const std::vector lookup{data, indicesInto(0)};
  const std::vector slice{data, settingLike(0), setting, axisList, settingLike(1)};
  return {
      {"Gather", {.category = Indexing, .traits = Copies, .axes = AxisRule::Gather, .operands = lookup}},
      {"GatherElements",
       {.category = Indexing, .traits = Copies, .axes = AxisRule::GatherElements, .operands = lookup}},
      {"Scatter ScatterElements", {.category = Indexing, .axes = AxisRule::GatherElements, .operands = lookup}},
      {"GatherND ms:GatherND", {.category = Indexing, .traits = Copies | IndexesByTuples, .operands = lookup}},
      {"ScatterND", {.category = Indexing, .traits = IndexesByTuples, .operands = lookup}},
      {"ms:GatherBlockQuantized ms:GatherPacked", {.category = Indexing, .operands = lookup}},
      {"Concat", {.category = Indexing, .axes = AxisRule::Concat, .defaultAxis = 1}},
      {"Split", {.category = Indexing, .traits = Copies, .axes = AxisRule::Split, .operands = {data, parts}}},
      {"Slice", {.category = Indexing, .traits = Copies, .axes = AxisRule::Slice, .operands = slice}},
      {"DynamicSlice",
       {.category = Indexing, .traits = Copies | Unofficial, .axes = AxisRule::Slice, .operands = slice}},
      {"Pad ms:Pad",
       {.category = Indexing,
        .traits = Copies | Grows,
        .axes = AxisRule::Resize,
        .operands = {data, settingLike(0), setting, axisList}}},
      {"Tile",
       {.category = Indexing, .traits = Copies | Grows, .axes = AxisRule::Resize, .operands = {data, settingLike(1)}}},
      {"Crop", {.category = Indexing, .traits = Copies | Unofficial, .axes = AxisRule::PerSample}},
      {"OneHot", {.category = Indexing, .traits = Grows, .operands = {data, settingLike(4), setting}}},
      {"Trilu ms:Trilu", {.category = Indexing, .axes = AxisRule::PerMatrix, .operands = {data, setting}}},
      {"TensorScatter", {.category = Indexing, .operands = {data, data, settingLike(0)}}},
      {"Compress NonZero ReverseSequence Unique ms:QLinearConcat ms:Unique", {Indexing}},
  };
}

Rows layoutRows() {
  return {
      {"Identity", elementwise(Layout, view)},
      {"MemcpyFromHost MemcpyToHost", elementwise(Layout, Unofficial)},
      {"Cast", elementwise(Layout, Casts)},
      {"CastLike", {.category = Layout, .traits = Casts, .axes = AxisRule::PerElement, .operands = {data, typeOnly}}},
      {"BitCast", {.category = Layout, .axes = AxisRule::PerElement}},
      {"DequantizeLinear QuantizeLinear ms:DequantizeLinear ms:QuantizeLinear",
       {.category = Layout,
        .traits = Quantizes,
        .axes = AxisRule::PerElement,
        .operands = {data, setting, settingLike(0)}}},
      {"Reshape", {.category = Layout, .traits = view, .operands = {data, shape}}},
      {"Flatten", {.category = Layout, .traits = view, .defaultAxis = 1}},
      {"Squeeze", {.category = Layout, .traits = view, .axes = AxisRule::Squeeze, .operands = {data, axisList}}},
      {"Unsqueeze ms:ExpandDims",
       {.category = Layout, .traits = view, .axes = AxisRule::Unsqueeze, .operands = {data, axisList}}},
      {"Transpose", {.category = Layout, .traits = rearranges, .axes = AxisRule::Transpose}},
      {"DepthToSpace SpaceToDepth nchwc:ReorderInput nchwc:ReorderOutput",
       {.category = Layout, .axes = AxisRule::PerSample}},
      {"Expand", {.category = Layout, .traits = Copies | Grows, .operands = {data, shape}}},
      {"Shape Size", {.category = Layout, .traits = ReadsOnlyShape, .operands = {shapeOnly}}},
      {"EyeLike", {.category = Layout, .operands = {shapeOnly}}},
      {"ConstantOfShape", {.category = Layout, .traits = Grows, .operands = {shape}}},
      {"Range ms:Range",
       {.category = Layout, .traits = Grows, .operands = {settingLike(0), settingLike(4), settingLike(1)}}},
      {"Constant DynamicQuantizeLinear", {Layout}},
  };
}

Rows controlRows() {
  return {
      {"If SequenceMap", {Control, HasSubgraphs}},
      {"Loop", {.category = Control, .traits = HasSubgraphs | Iterates, .operands = {settingLike(3), settingLike(1)}}},
      {"Scan", {Control, HasSubgraphs | Iterates}},
      {"OptionalGetElement", {Control, Copies}},
      {"SequenceAt SequenceErase", {.category = Control, .operands = {data, settingLike(0)}}},
      {"SequenceInsert", {.category = Control, .operands = {data, data, settingLike(0)}}},
      {"SplitToSequence", {.category = Control, .operands = {data, parts}}},
      {"ConcatFromSequence Optional OptionalHasElement SequenceConstruct SequenceEmpty SequenceLength", {Control}},
  };
}

Rows otherRows() {
  return {
      {"Bernoulli Multinomial RandomNormal RandomUniform", {.traits = Random}},
      {"RandomNormalLike RandomUniformLike", {.traits = Random, .operands = {shapeOnly}}},
      {"Affine Scale", elementwise(Other, Unofficial)},
      {"ImageScaler", {.traits = Unofficial, .axes = AxisRule::PerElement}},
      {"BlackmanWindow HammingWindow HannWindow", {.traits = Grows, .operands = {settingLike(8)}}},
      {"AffineGrid CenterCropPad Col2Im MelWeightMatrix", {.traits = Grows}},
      {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", {.operands = {data, indicesInto(0, 1)}}},
      {"ImageDecoder RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer", {}},
      {"ml:ArrayFeatureExtractor", {.operands = {data, indicesInto(0, -1)}}},
      {"ml:Binarizer ml:CastMap ml:CategoryMapper ml:DictVectorizer ml:FeatureVectorizer ml:Imputer ml:LabelEncoder "
       "ml:LinearClassifier ml:LinearRegressor ml:Normalizer ml:OneHotEncoder ml:SVMClassifier ml:SVMRegressor "
       "ml:Scaler ml:TreeEnsemble ml:TreeEnsembleClassifier ml:TreeEnsembleRegressor ml:ZipMap",
       {}},
      {"training:Adagrad training:Adam training:Gradient training:Momentum", {}},
      {"ms:BeamSearch ms:GreedySearch ms:WhisperBeamSearch", {.traits = HasSubgraphs}},
      {"ms:Sampling", {.traits = HasSubgraphs | Random}},
      {"ms:CDist ms:ComplexMul ms:ComplexMulConj ms:DynamicTimeWarping ms:GatedRelativePositionBias ms:Inverse "
       "ms:MoEGroupRouter ms:MulInteger ms:MurmurHash3 ms:NGramHashMapping ms:NGramRepeatBlock "
       "ms:RelativePositionBias ms:RemovePadding ms:RestorePadding ms:Tokenizer ms:UnfoldTensor "
       "ms:VarlenNGramHashMapping",
       {}},
  };
}

}  // namespace

std::vector<DescribedOperators> allDescriptions() {
  Rows all;
  for (const auto family : {layerRows, activationRows, normalizationRows, reductionRows, arithmeticRows, indexingRows,
                            layoutRows, controlRows, otherRows}) {
    for (DescribedOperators& row : family()) all.push_back(std::move(row));
  }
  return all;
}

}  // namespace onnxscope::ops
