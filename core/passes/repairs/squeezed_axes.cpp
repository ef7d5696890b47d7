#include "core/passes/finish_edit.h"
#include "core/passes/repairs/inputs.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {

Edit nameSqueezedAxes(std::map<NodeId, std::vector<int64_t>> axes) {
  const auto apply = [axes = std::move(axes)](const ModelPtr& model) -> Result<ModelPtr> {
    Rewriter rewriter(model);
    for (const auto& [id, list] : axes) {
      if (!model->contains(id)) continue;
      if (list.empty()) {
        rewriter.editor().node(id).opType = "Identity";
        rewriter.setInputs(id, {model->node(id).input(0)});
      } else if (takesAttribute(*model, model->node(id), "axes")) {
        rewriter.editor().node(id).setAttribute(Attribute::ofInts("axes", list));
      } else {
        setConstantInput(rewriter, {id, 1}, Tensor::of<int64_t>({std::ssize(list)}, list));
      }
    }
    return finishEdit(rewriter);
  };
  return {"Squeeze only the axes that are always 1", apply};
}

}  // namespace onnxscope
