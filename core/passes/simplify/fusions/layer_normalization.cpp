#include "core/passes/simplify/normalization.h"

namespace onnxscope::rewrite::fusions {

Rule layerNormalization() {
  const Pattern x = any();
  const Pattern epsilon = anyNumber();
  const Pattern mean = op("ReduceMean", {x});
  const Pattern centred = x - mean;
  const Pattern variance = op("ReduceMean", {op("Pow", {centred, 2}) | centred * centred});
  const Pattern deviation = op("Sqrt", {variance + epsilon});
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("the fused operator would round differently");
    const std::optional<Dims> sizes = averagedLastAxes(site.rewriter, site.node(mean));
    if (!sizes || sizes != averagedLastAxes(site.rewriter, site.node(variance)))
      return refusal("it is not over the last axes");
    return addNormalization(site, "LayerNormalization", site[x], *sizes, site.number(epsilon));
  };
  const Pattern formula = centred / deviation | centred * (op("Reciprocal", {deviation}) | 1 / deviation);
  return {.title = "Fuse LayerNormalization", .pattern = formula, .rewrite = rewrite, .leastOpset = 17};
}

}  // namespace onnxscope::rewrite::fusions
