#include "core/idioms/formulas.h"
#include "core/passes/simplify/normalization.h"

namespace onnxscope::rewrite::fusions {

Rule layerNormalization() {
  const formulas::LayerNormalization formula;
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(formula.x) != ElementType::Float32) return refusal("the fused operator would round differently");
    const std::optional<Dims> sizes = averagedLastAxes(site.rewriter, site.node(formula.mean));
    if (!sizes || sizes != averagedLastAxes(site.rewriter, site.node(formula.variance)))
      return refusal("it is not over the last axes");
    return addNormalization(site, "LayerNormalization", site[formula.x], *sizes, site.number(formula.epsilon));
  };
  return {.title = "Fuse LayerNormalization", .pattern = formula.whole, .rewrite = rewrite, .leastOpset = 17};
}

}  // namespace onnxscope::rewrite::fusions
