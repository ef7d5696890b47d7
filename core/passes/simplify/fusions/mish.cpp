#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule mish() {
  const Pattern x = any();
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("runtimes have Mish for float32");
    return site.add("Mish", {site[x]});
  };
  return {.title = "Fuse Mish", .pattern = x * op("Tanh", {op("Softplus", {x})}), .rewrite = rewrite, .leastOpset = 18};
}

}  // namespace onnxscope::rewrite::fusions
