#include "core/idioms/formulas.h"
#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule gelu() {
  const formulas::Gelu formula;
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(formula.x) != ElementType::Float32) return refusal("runtimes have Gelu for float32");
    return site.add("Gelu", {site[formula.x]});
  };
  return {.title = "Fuse GELU", .pattern = formula.whole, .rewrite = rewrite, .leastOpset = 20};
}

}  // namespace onnxscope::rewrite::fusions
