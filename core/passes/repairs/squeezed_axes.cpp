#include "core/passes/repairs/node_writer.h"
#include "core/passes/repairs/repairs.h"
#include "core/passes/surgery.h"

namespace onnxscope {

Edit nameSqueezedAxes(std::map<NodeId, std::vector<int64_t>> axes) {
  const auto apply = [axes = std::move(axes)](const ModelPtr& model) -> Result<ModelPtr> {
    ModelEditor editor(model);
    for (const auto& [id, list] : axes) {
      if (!model->contains(id)) continue;
      if (list.empty()) {
        editor.node(id).opType = "Identity";
        editor.node(id).inputs.resize(1);
      } else if (takesAttribute(*model, model->node(id), "axes")) {
        editor.node(id).setAttribute(Attribute::ofInts("axes", list));
      } else {
        setConstantInput(editor, {id, 1}, Tensor::of<int64_t>({std::ssize(list)}, list));
      }
    }
    return mended(editor.finish(), model);
  };
  return {"Squeeze only the axes that are always 1", apply};
}

}  // namespace onnxscope
