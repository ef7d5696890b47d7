#include "core/passes/repairs/barriers.h"

#include "core/passes/finish_edit.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope {

Edit insertBarriers(std::string title, std::vector<Use> inputs) {
  const auto apply = [inputs = std::move(inputs)](const ModelPtr& model) -> Result<ModelPtr> {
    Rewriter rewriter(model);
    for (const Use use : inputs) {
      if (!model->contains(use.node)) continue;
      const Node& reader = model->node(use.node);
      NodeBuilder builder(rewriter, reader);
      rewriter.setInput(use, builder.add("Concat", {reader.input(use.slot)}, {Attribute::ofInt("axis", 0)}));
    }
    return finishEdit(rewriter);
  };
  return {std::move(title), apply};
}

}  // namespace onnxscope
