#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule normalizationScale() {
  const Pattern ones = anyConstant();
  const Pattern scale = anyConstant();
  const Pattern normalized = op("LayerNormalization", {any(), ones}) | op("RMSNormalization", {any(), ones});
  const auto rewrite = [=](Site& site) -> Replacement {
    const Node& node = site.node(normalized);
    if (node.input(2) || !isFilledWith(site.rewriter, site[ones], 1)) return refusal("it has a scale or a bias");
    if (!haveSameShape(site.rewriter, site[ones], site[scale]) || site.type(ones) != site.type(scale))
      return refusal("the factor has another shape or type than the scale");
    return site.addInPlaceOf(node, {node.input(0), site[scale]});
  };
  return {"Fold a scale or a bias into a normalization", normalized * scale, rewrite};
}

}  // namespace onnxscope::rewrite::fusions
