#include "core/passes/precision/rounding_probe.h"

#include <algorithm>

namespace onnxscope {

RoundingProbe makeRoundingProbe(const ModelPtr& model, const std::vector<Rounding>& roundings) {
  Rewriter rewriter(model);
  const ValueId switches = rewriter.addValue(model->mainGraph().id, "roundings");
  rewriter.editor().value(switches).declared = {.kind = ValueKind::Tensor,
                                                .element = ElementType::Bool,
                                                .shape = std::vector<DeclaredDim>{{.size = std::ssize(roundings)}}};
  rewriter.editor().mainGraph().inputs.push_back(switches);

  for (int64_t index = 0; index < std::ssize(roundings); ++index) {
    const auto& [value, readers, round] = roundings[index];
    const bool takesItsPlace = readers.empty() && rewriter.producer(value);
    const auto uses = readers.empty() ? rewriter.uses(value) : std::span(readers);
    const std::vector<Use> rewired = takesItsPlace ? std::vector<Use>() : std::vector(uses.begin(), uses.end());
    const ValueId exact = takesItsPlace ? rewriter.detach(value) : value;
    const auto isInGraph = [&](Use use) { return model->node(use.node).graph == model->node(readers[0].node).graph; };
    const bool hasOneGraph = !readers.empty() && std::ranges::all_of(readers, isInGraph);
    NodeBuilder builder(rewriter, hasOneGraph ? model->node(readers[0].node).graph : model->value(value).graph,
                        "probe");
    const ValueId isOn = builder.add("Gather", {switches, builder.scalar(index)});
    const ValueId chosen =
        builder.add("Where", {isOn, round(rewriter, builder, exact), exact}, {}, takesItsPlace ? value : ValueId{});
    for (const Use use : rewired) rewriter.setInput(use, chosen);
  }
  std::string name = rewriter.value(switches).name;
  return {rewriter.finish(), std::move(name), roundings.size()};
}

}  // namespace onnxscope
