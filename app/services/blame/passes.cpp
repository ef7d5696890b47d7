#include "app/services/blame/passes.h"

#include <algorithm>
#include <cctype>

namespace onnxscope {
namespace {

// SkipLayerNormFusion is in skip_layer_norm_fusion.cc, and LayerNormFusionL2 is LayerNormFusion at level 2.
std::string comparableName(std::string_view name) {
  if (name.ends_with("L1") || name.ends_with("L2")) name.remove_suffix(2);
  std::string letters;
  for (const unsigned char c : name)
    if (c != '_') letters += static_cast<char>(std::tolower(c));
  return letters;
}

}  // namespace

const Passes& graphTransformers() {
  static const Passes passes{"Level1_RuleBasedTransformer",
                             "DoubleQDQPairsRemover",
                             "ConstantSharing",
                             "CommonSubexpressionElimination",
                             "ConstantFolding",
                             "MatMulAddFusion",
                             "ReshapeFusion",
                             "GeluFusion",
                             "GeluFusionL1",
                             "LayerNormFusion",
                             "LayerNormFusionL1",
                             "QDQPropagationTransformer",
                             "WeightBiasQuantization",
                             "WhereDummyDq",
                             "TransposeOptimizer",
                             "Level2_RuleBasedTransformer",
                             "TransposeOptimizer_CPUExecutionProvider",
                             "QDQS8ToU8Transformer",
                             "QDQSelectorActionTransformer",
                             "GemmActivationFusion",
                             "MatMulIntegerToFloatFusion",
                             "DynamicQuantizeMatMulFusion",
                             "ConvActivationFusion",
                             "GeluFusionL2",
                             "LayerNormFusionL2",
                             "SimplifiedLayerNormFusion",
                             "AttentionFusion",
                             "EmbedLayerNormFusion",
                             "GatherSliceToSplitFusion",
                             "GatherToSliceFusion",
                             "MatmulTransposeFusion",
                             "BiasGeluFusion",
                             "GroupQueryAttentionFusion",
                             "SkipLayerNormFusion",
                             "FastGeluFusion",
                             "QuickGeluFusion",
                             "BiasSoftmaxFusion",
                             "BiasDropoutFusion",
                             "MatMulScaleFusion",
                             "MatMulActivationFusion",
                             "MatMulNBitsFusion",
                             "QDQFinalCleanupTransformer",
                             "NchwcTransformer",
                             "NhwcTransformer",
                             "ConvAddActivationFusion",
                             "FuseFp16InitializerToFp32NodeTransformer"};
  return passes;
}

const Passes& rewriteRules() {
  static const Passes rules{"EliminateIdentity",
                            "EliminateSlice",
                            "UnsqueezeElimination",
                            "EliminateDropout",
                            "ExpandElimination",
                            "CastElimination",
                            "CastChainElimination",
                            "PreShapeNodeElimination",
                            "NoopElimination",
                            "DivMulFusion",
                            "FuseReluClip",
                            "GemmSumFusion",
                            "GemmTransposeFusion",
                            "NotWhereFusion",
                            "ConvAddFusion",
                            "ConvMulFusion",
                            "ConvBNFusion",
                            "Pad_Fusion",
                            "MatMul_BatchNormalization_Fusion",
                            "LabelEncoderFusion",
                            "ClipQuantRewrite",
                            "ReluQuantRewrite"};
  return rules;
}

bool appliesRules(const std::string& pass) { return pass.ends_with("RuleBasedTransformer"); }

Passes passesNamedIn(std::string_view message) {
  const auto isWordPart = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string> words;
  for (const auto* begin = std::ranges::find_if(message, isWordPart); begin != message.end();) {
    const auto* end = std::find_if_not(begin, message.end(), isWordPart);
    if (!std::string_view(end, message.end()).starts_with(" modified: ")) words.push_back(comparableName({begin, end}));
    begin = std::find_if(end, message.end(), isWordPart);
  }
  Passes named;
  for (const Passes* known : {&rewriteRules(), &graphTransformers()}) {
    std::ranges::copy_if(*known, std::back_inserter(named),
                         [&](const std::string& pass) { return std::ranges::count(words, comparableName(pass)) > 0; });
  }
  return named;
}

}  // namespace onnxscope
