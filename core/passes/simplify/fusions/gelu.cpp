#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule gelu() {
  const Pattern x = any();
  const Pattern erf = op("Erf", {x / about(1.4142136) | x * about(0.70710678)});
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("runtimes have Gelu for float32");
    return site.add("Gelu", {site[x]});
  };
  return {.title = "Fuse GELU", .pattern = x * (erf + 1) * 0.5, .rewrite = rewrite, .leastOpset = 20};
}

}  // namespace onnxscope::rewrite::fusions
