// Experimental operators that ONNX has removed, and that old exports still hold. No schema checks their nodes.
#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

void outputScaled(Call& call, double factor, const Tensor& shift) {
  const ElementType type = call.input(0).type();
  require(isFloating(type), "{} must have a floating type", call.operand(0));
  Tensor y = combined(BinaryOp::Mul, converted(call.input(0), carrierOf(type)), scalarOf(factor));
  call.output(combined(BinaryOp::Add, std::move(y), shift), type);
}

void affine(Call& call) { outputScaled(call, call.real("alpha", 1), scalarOf(call.real("beta", 0))); }

void imageScaler(Call& call) {
  const int64_t channels = call.inputOfRank(0, 4).dims()[1];
  const std::vector<float> bias = call.reals("bias");
  require(bias.empty() || std::ssize(bias) == channels, "bias has {} entries, but {} has {} channels", bias.size(),
          call.operand(0), channels);
  outputScaled(call, call.real("scale", 1),
               bias.empty() ? zeros(ElementType::Float32, {}) : Tensor::of({channels, 1, 1}, bias));
}

void crop(Call& call) {
  const Tensor& x = call.inputOfRank(0, 4);
  const Dims border = call.integers("border");
  const Dims size = call.integers("scale");
  require(border.size() == 4, "border is {}, but must be the left, top, right and bottom", border);
  require(size.empty() || size.size() == 2, "scale is {}, but must be a height and a width", size);
  Dims dims = x.dims();
  for (const int axis : {2, 3}) {
    const int64_t before = border[3 - axis];
    const int64_t after = size.empty() ? border[5 - axis] : dims[axis] - before - size[axis - 2];
    require(before >= 0 && after >= 0 && before <= dims[axis] - after, "the border {} and the size {} do not fit in {}",
            border, size, call.operand(0));
    dims[axis] -= before + after;
  }
  call.output(strided(x, dims, stridesOf(x.dims()), border[1] * x.dims()[3] + border[0]));
}

constexpr NamedKernel retiredTable[] = {{"Affine", affine}, {"Crop", crop}, {"ImageScaler", imageScaler}};

}  // namespace

KernelTable retiredKernels() { return retiredTable; }

}  // namespace onnxscope::eigen
