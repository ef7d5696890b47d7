#include "core/idioms/formulas.h"
#include "core/passes/simplify/normalization.h"

namespace onnxscope::rewrite::fusions {

Rule rmsNormalization() {
  const formulas::RmsNormalization formula;
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(formula.x) != ElementType::Float32) return refusal("the fused operator would round differently");
    const std::optional<Dims> sizes = averagedLastAxes(site.rewriter, site.node(formula.meanSquare));
    if (!sizes) return refusal("it is not over the last axes");
    return addNormalization(site, "RMSNormalization", site[formula.x], *sizes, site.number(formula.epsilon));
  };
  return {.title = "Fuse RMSNormalization", .pattern = formula.whole, .rewrite = rewrite, .leastOpset = 23};
}

}  // namespace onnxscope::rewrite::fusions
