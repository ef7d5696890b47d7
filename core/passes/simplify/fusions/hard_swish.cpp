#include <cmath>

#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule hardSwish() {
  const Pattern x = any();
  const Pattern sigmoid = op("HardSigmoid", {x});
  const Pattern clipped = op("Clip", {x + 3, 0, 6});
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("runtimes have HardSwish for float32");
    if (site[sigmoid] && (std::abs(site.node(sigmoid).floatAttribute("alpha").value_or(0.2F) * 6 - 1) > 1e-5 ||
                          site.node(sigmoid).floatAttribute("beta").value_or(0.5F) != 0.5F))
      return refusal("the HardSigmoid has another slope or offset");
    return site.add("HardSwish", {site[x]});
  };
  const Pattern formula = x * (sigmoid | clipped / 6) | x * clipped / 6 | x * clipped * about(1.0 / 6);
  return {.title = "Fuse HardSwish", .pattern = formula, .rewrite = rewrite, .leastOpset = 14};
}

}  // namespace onnxscope::rewrite::fusions
