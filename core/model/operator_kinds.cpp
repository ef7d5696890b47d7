#include "core/model/operator_kinds.h"

namespace onnxscope {

bool isAmong(const Node& node, std::string_view names) {
  return node.domain.empty() && names.find(" " + node.opType + " ") != std::string_view::npos;
}

bool isElementwise(const Node& node) {
  return isAmong(node,
                 " Abs Acos Acosh Add Affine And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr"
                 " BitwiseXor Cast Ceil Celu Clip Cos Cosh Div Dropout Elu Equal Erf Exp Floor Gelu Greater"
                 " GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less LessOrEqual Log Max Mean"
                 " Min Mish Mod Mul Neg Not Or PRelu Pow Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh"
                 " Softplus Softsign Sqrt Sub Sum Swish Tan Tanh ThresholdedRelu Where Xor ");
}

bool onlyMoves(const Node& node) { return isAmong(node, " Flatten Identity Reshape Squeeze Transpose Unsqueeze "); }

}  // namespace onnxscope
