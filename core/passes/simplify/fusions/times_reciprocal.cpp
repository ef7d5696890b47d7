#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite::fusions {

// The form in which runtimes recognise a normalization.
Rule timesReciprocal() {
  const Pattern x = any();
  const Pattern y = any();
  const auto rewrite = [=](Site& site) -> Replacement {
    if (site.type(x) != ElementType::Float32) return refusal("another type may round very differently");
    return site.add("Div", {site[x], site[y]});
  };
  return {"Divide in place of multiplying by a reciprocal", x * (op("Reciprocal", {y}) | 1 / y), rewrite};
}

}  // namespace onnxscope::rewrite::fusions
