#include <cmath>

#include "core/idioms/formulas.h"
#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule hardSwish() {
  const formulas::HardSwish formula;
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(formula.x) != ElementType::Float32) return refusal("runtimes have HardSwish for float32");
    if (site[formula.sigmoid] &&
        (std::abs(site.node(formula.sigmoid).floatAttribute("alpha").value_or(0.2F) * 6 - 1) > 1e-5 ||
         site.node(formula.sigmoid).floatAttribute("beta").value_or(0.5F) != 0.5F))
      return refusal("the HardSigmoid has another slope or offset");
    return site.add("HardSwish", {site[formula.x]});
  };
  return {.title = "Fuse HardSwish", .pattern = formula.whole, .rewrite = rewrite, .leastOpset = 14};
}

}  // namespace onnxscope::rewrite::fusions
