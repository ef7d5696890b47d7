#include "core/layout/category.h"

#include <algorithm>
#include <unordered_map>

namespace onnxscope::layout {
namespace {

constexpr std::pair<Category, std::string_view> operatorsByCategory[] = {
    {Category::Layer,
     "Attention Conv ConvInteger ConvTranspose DeformConv Einsum FusedConv FusedGemm FusedMatMul GRU Gemm "
     "GroupQueryAttention LSTM MatMul MatMulInteger MatMulNBits MultiHeadAttention QLinearConv QLinearMatMul RNN "
     "DecoderMaskedMultiHeadAttention DecoderMaskedSelfAttention DynamicQuantizeLSTM DynamicQuantizeMatMul "
     "GemmFastGelu "
     "LinearAttention LongformerAttention MatMulBnb4 MatMulInteger16 MatMulIntegerToFloat MoE NhwcConv NhwcFusedConv "
     "PackedAttention PackedMultiHeadAttention PagedAttention QAttention QGemm QMoE SparseAttention TransposeMatMul"},
    {Category::Activation,
     "BiasGelu Celu Clip Elu Erf FastGelu Gelu HardSigmoid HardSwish Hardmax LeakyRelu LogSoftmax Mish PRelu QuickGelu "
     "Relu Selu Shrink Sigmoid Softmax Softplus Softsign Swish Tanh ThresholdedRelu "
     "BiasSoftmax BiasSplitGelu QLinearLeakyRelu QLinearSigmoid QLinearSoftmax"},
    {Category::Normalization,
     "BatchNormalization Dropout EmbedLayerNormalization GroupNormalization InstanceNormalization LRN "
     "LayerNormalization LpNormalization MeanVarianceNormalization RMSNormalization SimplifiedLayerNormalization "
     "SkipLayerNormalization SkipSimplifiedLayerNormalization GroupNorm QEmbedLayerNormalization SkipGroupNorm"},
    {Category::Reduction,
     "ArgMax ArgMin AveragePool CumSum GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample LpPool MaxPool "
     "MaxRoiPool MaxUnpool NonMaxSuppression ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
     "ReduceMin ReduceProd ReduceSum ReduceSumSquare Resize RoiAlign TopK Upsample "
     "NhwcMaxPool QLinearAveragePool QLinearGlobalAveragePool QLinearReduceMean"},
    {Category::Arithmetic,
     "Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Ceil Cos Cosh "
     "DFT Det Div Equal Exp Floor Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Log Max Mean Min Mod Mul Neg Not "
     "Or Pow Reciprocal RotaryEmbedding Round STFT Sign Sin Sinh Sqrt Sub Sum Tan Where Xor "
     "BiasAdd QLinearAdd QLinearMul QLinearWhere"},
    {Category::Indexing,
     "Compress Concat Crop Gather GatherElements GatherND NonZero OneHot Pad ReverseSequence Scatter ScatterElements "
     "ScatterND Slice Split TensorScatter Tile Trilu Unique GatherBlockQuantized QLinearConcat"},
    {Category::Layout,
     "Cast CastLike Constant ConstantOfShape DepthToSpace DequantizeLinear DynamicQuantizeLinear Expand EyeLike "
     "Flatten Identity QuantizeLinear Range Reshape Shape Size SpaceToDepth Squeeze Transpose Unsqueeze"},
    {Category::Control,
     "ConcatFromSequence If Loop Optional OptionalGetElement OptionalHasElement Scan SequenceAt SequenceConstruct "
     "SequenceEmpty SequenceErase SequenceInsert SequenceLength SequenceMap SplitToSequence"},
};

std::unordered_map<std::string_view, Category> makeTable() {
  std::unordered_map<std::string_view, Category> table;
  for (const auto& [category, names] : operatorsByCategory) {
    for (size_t start = 0; start < names.size();) {
      const size_t end = std::min(names.find(' ', start), names.size());
      table.emplace(names.substr(start, end - start), category);
      start = end + 1;
    }
  }
  return table;
}

}  // namespace

Category categoryOf(std::string_view opType) {
  static const auto table = makeTable();
  const auto found = table.find(opType);
  return found == table.end() ? Category::Other : found->second;
}

bool isOneOf(std::string_view opType, std::initializer_list<std::string_view> opTypes) {
  return std::ranges::find(opTypes, opType) != opTypes.end();
}

}  // namespace onnxscope::layout
