#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

// Float8E8M0 holds only powers of two, and a plain cast rounds up to one.
Tensor roundedToPowers(const Tensor& x, std::string_view mode) {
  if (mode == "up") return x;
  return mapped(x, ElementType::Float64, [nearest = mode == "nearest"](double value) {
    if (!std::isnormal(value)) return value;
    const double below = std::ldexp(1, std::ilogb(value));
    return nearest && std::abs(value) >= 1.5 * below ? 2 * below : below;
  });
}

void castTo(Call& call, ElementType type) {
  Tensor x = call.input(0);
  if (x.type() == type) return call.output(x);
  if (type == ElementType::Float8E8M0) x = roundedToPowers(x, call.choice("round_mode", {"up", "down", "nearest"}));
  call.output(orReject(x.cast(type, call.flag("saturate", true))));
}

void bitCast(Call& call) {
  const Tensor& x = call.input(0);
  const ElementType type = call.elementType("to");
  require(bitWidth(type) == bitWidth(x.type()) && bitWidth(type) > 0, "{} has {} bits per element, but {} has {}",
          call.operand(0), bitWidth(x.type()), type, bitWidth(type));
  const std::string bits = x.packed();
  call.output(orReject(Tensor::fromPacked(type, x.dims(), std::as_bytes(std::span(bits)))));
}

constexpr NamedKernel castingTable[] = {
    {"BitCast", bitCast},
    {"Cast", [](Call& call) { castTo(call, call.elementType("to")); }},
    {"CastLike", [](Call& call) { castTo(call, call.input(1).type()); }},
};

}  // namespace

KernelTable castingKernels() { return castingTable; }

}  // namespace onnxscope::eigen
