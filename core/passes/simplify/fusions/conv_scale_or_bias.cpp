#include "core/passes/simplify/convolution.h"

namespace onnxscope::rewrite::fusions {

Rule convScaleOrBias() {
  const Pattern convolved = Convolution::pattern();
  const Pattern constant = anyConstant();
  const auto rewrite = [=](Site& site) -> Replacement {
    std::optional<Convolution> conv = Convolution::at(site, convolved);
    const std::optional<ValueId> numbers = conv ? conv->perChannel(site[constant]) : std::nullopt;
    if (!numbers) return refusal("the weights cannot take it in");
    if (site.root.is("Mul")) conv->multiply(*numbers);
    if (site.root.is("Add")) conv->add(*numbers);
    return conv->write();
  };
  return {"Fold a scale or a bias into a Conv", convolved * constant | (convolved + constant), rewrite};
}

}  // namespace onnxscope::rewrite::fusions
