#include "core/passes/simplify/convolution.h"

namespace onnxscope::rewrite::fusions {

Rule padConv() {
  const Pattern padded = op("Pad");
  const auto rewrite = [=](Site& site) -> Replacement {
    const Node& pad = site.node(padded);
    const std::optional<Dims> zeros = spatialZeroPadding(site.rewriter, pad);
    if (!zeros) return refusal("it does more than put zeros around the picture");
    Node conv = site.root;
    Dims pads = conv.intsAttribute("pads").value_or(Dims(zeros->size()));
    const std::string automatic = conv.stringAttribute("auto_pad").value_or("NOTSET");
    if (automatic.starts_with("SAME") || pads.size() != zeros->size()) return refusal("the Conv chooses its padding");
    for (size_t i = 0; i < pads.size(); ++i) pads[i] = (automatic == "VALID" ? 0 : pads[i]) + (*zeros)[i];
    std::erase_if(conv.attributes, [](const Attribute& attribute) { return attribute.name == "auto_pad"; });
    conv.setAttribute(Attribute::ofInts("pads", pads));
    conv.inputs[0] = pad.input(0);
    return site.addInPlaceOf(conv, conv.inputs);
  };
  return {"Fold a Pad into a Conv", op("Conv", {padded}), rewrite};
}

}  // namespace onnxscope::rewrite::fusions
