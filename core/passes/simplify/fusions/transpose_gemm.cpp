#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule transposeGemm() {
  const Pattern transposed = op("Transpose");
  const auto rewrite = [=](Site& site) -> Replacement {
    const Node& transpose = site.node(transposed);
    if (transpose.intsAttribute("perm").value_or(Dims{1, 0}) != Dims{1, 0}) return refusal("it swaps no axes");
    Node gemm = site.root;
    const size_t slot = gemm.input(0) == site[transposed] ? 0 : 1;
    const char* flag = slot == 0 ? "transA" : "transB";
    gemm.setAttribute(Attribute::ofInt(flag, gemm.intAttribute(flag).value_or(0) == 0 ? 1 : 0));
    gemm.inputs[slot] = transpose.input(0);
    return site.addInPlaceOf(gemm, gemm.inputs);
  };
  return {"Fold a Transpose into a Gemm", op("Gemm", {transposed}) | op("Gemm", {any(), transposed}), rewrite};
}

}  // namespace onnxscope::rewrite::fusions
