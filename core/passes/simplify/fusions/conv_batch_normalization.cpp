#include "core/passes/simplify/convolution.h"

namespace onnxscope::rewrite::fusions {

Rule convBatchNormalization() {
  const Pattern convolved = Convolution::pattern();
  const auto rewrite = [=](Site& site) -> Replacement {
    const Node& norm = site.root;
    const bool trains = norm.intAttribute("training_mode") == 1 || norm.outputs.size() > 1;
    if (trains) return refusal("it is in training mode");
    std::optional<Convolution> conv = Convolution::at(site, convolved);
    for (size_t slot = 1; slot <= 4; ++slot)
      if (!conv || !conv->isChannelList(norm.input(slot))) return refusal("the weights cannot take it in");
    const ValueId epsilon = site.constant(Tensor::of<float>({}, {norm.floatAttribute("epsilon").value_or(1e-5F)}));
    const ValueId deviation = site.add("Sqrt", {site.add("Add", {norm.input(4), epsilon})});
    conv->add(site.add("Neg", {norm.input(3)}));
    conv->multiply(site.add("Div", {norm.input(1), deviation}));
    conv->add(norm.input(2));
    return conv->write();
  };
  return {"Fold a BatchNormalization into a Conv", op("BatchNormalization", {convolved}), rewrite};
}

}  // namespace onnxscope::rewrite::fusions
