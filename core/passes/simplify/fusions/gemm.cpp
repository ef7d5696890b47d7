#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule gemm() {
  const Pattern a = any();
  const Pattern b = any();
  const Pattern bias = anyConstant();
  const Pattern product = op("MatMul", {a, b});
  const auto rewrite = [=](Site& site) -> Replacement {
    const Rewriter& graph = site.rewriter;
    if (rankOf(graph, site[a]) != 2 || rankOf(graph, site[b]) != 2) return refusal("Gemm takes only matrices");
    if (site.type(a) != ElementType::Float32) return refusal("runtimes have Gemm for float32");
    if (!haveSameShape(graph, site[product], site.root.output(0))) return refusal("the bias may enlarge the product");
    if (const Node* source = graph.producer(site[b]); source && source->is("DequantizeLinear"))
      return refusal("runtimes could no longer multiply in integers");
    return site.add("Gemm", {site[a], site[b], site[bias]});
  };
  return {"Fuse MatMul and Add into Gemm", product + bias, rewrite};
}

}  // namespace onnxscope::rewrite::fusions
