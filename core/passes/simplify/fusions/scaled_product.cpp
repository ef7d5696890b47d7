#include <cmath>

#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

// PyTorch scales both the queries and the keys, by the square root of attention's scale.
Rule scaledProduct() {
  const Pattern a = any();
  const Pattern b = any();
  const Pattern first = anyNumber();
  const Pattern second = anyNumber();
  const auto rewrite = [=](Site& site) -> Replacement {
    const auto scale = static_cast<float>(site.number(first) * site.number(second));
    if (site.type(a) != ElementType::Float32 || !std::isnormal(scale)) return refusal("one factor might not hold both");
    const ValueId scaled = site.add("Mul", {site[a], site.constant(Tensor::of<float>({}, {scale}))});
    return site.addInPlaceOf(site.root, {scaled, site[b]});
  };
  return {"Scale only one side of a MatMul", op("MatMul", {a * first, b * second}), rewrite};
}

}  // namespace onnxscope::rewrite::fusions
