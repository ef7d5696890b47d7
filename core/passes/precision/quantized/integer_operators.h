#pragma once

#include "core/model/model.h"

// Where each operator that computes on quantised tensors has its operands, their scales and their zero points.
namespace onnxscope::quantized {

struct Operand {
  enum class Form {
    Plain,      // It is passed on as it is.
    Quantized,  // Integers, with a scale and a zero point.
    Bias,       // int32, whose scale is the product of those of the first two operands.
    Dynamic,    // A float that the operator quantises itself.
  };

  Form form = Form::Plain;
  ValueId value;
  ValueId scale;
  ValueId zeroPoint;
  int axis = 0;  // That of the scales, if there are several.
};

struct IntegerOperator {
  std::string floatDomain;
  std::string floatType;          // The operator that does the same on floats.
  std::vector<Operand> operands;  // In the order of that operator's inputs.
  ValueId output;                 // For MatMulInteger and ConvInteger, the sums once they are scaled.
  ValueId outputScale;            // "None" where the output is a float.
  ValueId outputZeroPoint;
};

// Nothing for any other node, and for a MatMulInteger or ConvInteger whose scales cannot be found.
std::optional<IntegerOperator> asIntegerOperator(const Model& model, const Node& node);

// A QuantizeLinear or a DynamicQuantizeLinear.
bool makesIntegers(const Node& node);
// Its outputs hold only elements of its inputs, so it gives the same on integers as on the floats that they stand for.
bool movesValues(const Node& node);

// Through Identity nodes, which exporters put between the users of one constant.
WeightPtr constantBehind(const Model& model, ValueId id);

}  // namespace onnxscope::quantized
