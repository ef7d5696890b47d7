#include "core/idioms/formulas.h"
#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule mish() {
  const formulas::Mish formula;
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(formula.x) != ElementType::Float32) return refusal("runtimes have Mish for float32");
    return site.add("Mish", {site[formula.x]});
  };
  return {.title = "Fuse Mish", .pattern = formula.whole, .rewrite = rewrite, .leastOpset = 18};
}

}  // namespace onnxscope::rewrite::fusions
