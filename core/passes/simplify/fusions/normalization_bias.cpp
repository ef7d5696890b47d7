#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule normalizationBias() {
  const Pattern scale = anyConstant();
  const Pattern bias = anyConstant();
  const Pattern normalized = op("LayerNormalization", {any(), scale});
  const auto rewrite = [=](Site& site) -> Replacement {
    const Node& node = site.node(normalized);
    if (node.input(2)) return refusal("it has a bias");
    if (!haveSameShape(site.rewriter, site[scale], site[bias])) return refusal("the bias has another shape");
    return site.addInPlaceOf(node, {node.input(0), site[scale], site[bias]});
  };
  return {"Fold a scale or a bias into a normalization", normalized + bias, rewrite};
}

}  // namespace onnxscope::rewrite::fusions
