// Products of 8-bit integers are summed in double, where they are exact and Eigen's kernels apply.
#include <cmath>

#include "providers/eigen/kernels/convolution.h"
#include "providers/eigen/kernels/matrix.h"

namespace onnxscope::eigen {
namespace {

// A scale or a zero point, shaped to broadcast against `dims`: one value, one per position of an axis, or one per
// block.
Tensor parameter(const Call& call, size_t slot, const Dims& dims, int64_t anyAxis) {
  if (!call.has(slot)) return zeros(ElementType::Float32, {});
  const Tensor& values = call.input(slot);
  if (values.count() == 1) return values.reshaped({});
  const int axis = checkedAxis(anyAxis, static_cast<int>(dims.size()));
  if (call.integer("block_size", 0) == 0) {
    if (values.rank() > 1 && !call.attribute("axis") && broadcastsTo(values.dims(), dims)) return values;
    require(values.dims() == Dims{dims[axis]}, "{} must be one value, or {}: one per position on axis {} of {}",
            call.operand(slot), dims[axis], axis, dims);
    return values.reshaped(values.dims() + Dims(dims.size() - axis - 1, 1));
  }
  const int64_t block = call.positive("block_size");
  call.inputOfShape(slot, with(dims, axis, ceilDivide(dims[axis], block)));
  Dims blocks = upTo(dims[axis]);
  for (int64_t& position : blocks) position /= block;
  return taken(values, axis, blocks);
}

// `x` has been divided by the scale.
Tensor quantized(const Tensor& x, const Tensor& zeroPoint, ElementType type, bool saturate = true) {
  if (isFloating(type)) return orReject(combined(BinaryOp::Add, converted<float>(x), zeroPoint).cast(type, saturate));
  Tensor rounded = mapped(x, realCarrierOf(x.type()), [](double value) { return std::nearbyint(value); });
  return roundedAndSaturated(combined(BinaryOp::Add, std::move(rounded), zeroPoint), type);
}

void quantizeLinear(Call& call) {
  const Tensor& x = call.input(0);
  const int64_t axis = call.integer("axis", 1);
  const ElementType scaleType = call.input(1).type();
  const ElementType precision = call.elementType(
      "precision", bitWidth(scaleType) >= 16 && isFloating(scaleType) ? scaleType : ElementType::Float32);
  require(isFloating(precision), "precision is {}, but must be a floating type", precision);
  const ElementType type = call.elementType("output_dtype", call.has(2) ? call.input(2).type() : ElementType::UInt8);
  require(!call.has(2) || call.input(2).type() == type, "output_dtype is {}, which is not the type of {}", type,
          call.operand(2));
  const Tensor scaled = combined(BinaryOp::Div, converted(x, precision), parameter(call, 1, x.dims(), axis));
  call.output(quantized(scaled, parameter(call, 2, x.dims(), axis), type, call.flag("saturate", true)));
}

// The input in `slot` less its zero point.
Tensor centred(const Call& call, size_t slot, size_t zeroSlot, int64_t axis, ElementType type = ElementType::Float64) {
  const Tensor& x = call.input(slot);
  return combined(BinaryOp::Sub, converted(x, type), parameter(call, zeroSlot, x.dims(), axis));
}

void dequantizeLinear(Call& call) {
  const int64_t axis = call.integer("axis", 1);
  const Tensor y = combined(BinaryOp::Mul, centred(call, 0, 2, axis, ElementType::Float32),
                            parameter(call, 1, call.input(0).dims(), axis));
  call.output(y, call.elementType("output_dtype", call.input(1).type()));
}

// Sums wrap around as int32 would.
void outputSums(Call& call, const Tensor& sums) { call.output(converted<int64_t>(sums), ElementType::Int32); }

// The slots of the two QLinear operators.
enum QuantizedSlot : size_t { AData, AScale, AZero, BData, BScale, BZero, YScale, YZero, Bias };

void outputRequantized(Call& call, Tensor sums, int64_t aAxis, int64_t bAxis) {
  const Dims dims = sums.dims();
  Tensor scale = combined(BinaryOp::Mul, converted<double>(parameter(call, AScale, dims, aAxis)),
                          parameter(call, BScale, dims, bAxis));
  scale = combined(BinaryOp::Div, std::move(scale), call.single(YScale).reshaped({}));
  call.output(quantized(combined(BinaryOp::Mul, std::move(sums), scale), call.single(YZero).reshaped({}),
                        call.input(YZero).type()));
}

void matMulInteger(Call& call) {
  outputSums(call, checkedMatMul(call, 1, centred(call, 0, 2, -2), centred(call, 1, 3, -1)));
}

void qLinearMatMul(Call& call) {
  outputRequantized(call, checkedMatMul(call, BData, centred(call, AData, AZero, -2), centred(call, BData, BZero, -1)),
                    -2, -1);
}

Tensor convolvedIntegers(const Call& call, size_t xZero, size_t w, size_t wZero) {
  const Window window = convolutionWindow(call, w);
  return convolved(centred(call, 0, xZero, 1), centred(call, w, wZero, 0), biasOf(call, Bias, call.input(w).dims()[0]),
                   window, call.positive("group", 1));
}

constexpr NamedKernel quantizationTable[] = {
    {"ConvInteger", [](Call& call) { outputSums(call, convolvedIntegers(call, 2, 1, 3)); }},
    {"DequantizeLinear", dequantizeLinear},
    {"MatMulInteger", matMulInteger},
    {"QLinearConv", [](Call& call) { outputRequantized(call, convolvedIntegers(call, AZero, BData, BZero), 1, 1); }},
    {"QLinearMatMul", qLinearMatMul},
    {"QuantizeLinear", quantizeLinear},
};

}  // namespace

KernelTable quantizationKernels() { return quantizationTable; }

}  // namespace onnxscope::eigen
