#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

Rule tanhGelu() {
  const Pattern x = any();
  const Pattern cubic = about(0.044715) * (op("Pow", {x, 3}) | x * x * x);
  const Pattern tanh = op("Tanh", {about(0.79788456) * (x + cubic)});
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("runtimes have Gelu for float32");
    return site.add("Gelu", {site[x]}, {Attribute::ofString("approximate", "tanh")});
  };
  return {.title = "Fuse GELU", .pattern = x * (tanh + 1) * 0.5, .rewrite = rewrite, .leastOpset = 20};
}

}  // namespace onnxscope::rewrite::fusions
