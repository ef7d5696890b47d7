#include "core/passes/simplify/normalization.h"

namespace onnxscope::rewrite::fusions {

Rule rmsNormalization() {
  const Pattern x = any();
  const Pattern epsilon = anyNumber();
  const Pattern meanSquare = op("ReduceMean", {op("Pow", {x, 2}) | x * x});
  const Pattern root = op("Sqrt", {meanSquare + epsilon});
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("the fused operator would round differently");
    const std::optional<Dims> sizes = averagedLastAxes(site.rewriter, site.node(meanSquare));
    if (!sizes) return refusal("it is not over the last axes");
    return addNormalization(site, "RMSNormalization", site[x], *sizes, site.number(epsilon));
  };
  const Pattern formula = x / root | x * (op("Reciprocal", {root}) | 1 / root);
  return {.title = "Fuse RMSNormalization", .pattern = formula, .rewrite = rewrite, .leastOpset = 23};
}

}  // namespace onnxscope::rewrite::fusions
