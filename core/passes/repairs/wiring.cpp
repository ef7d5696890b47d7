#include <algorithm>

#include "core/base/text.h"
#include "core/passes/repairs/node_writer.h"
#include "core/passes/repairs/repairs.h"
#include "core/passes/surgery.h"

namespace onnxscope {

Edit reconnectReaders(const Model& model, ValueId missing, ValueId replacement) {
  const auto apply = [replacement](const ModelPtr& current, const Value& old) -> Result<ModelPtr> {
    if (auto readable = checkCanRead(*current, current->uses(old.id), replacement); !readable) {
      return fail(readable.error());
    }
    ModelEditor editor(current);
    if (current->isGraphOutput(old.id)) {
      NodeWriter(editor, old.graph, old.name).add("Identity", {replacement}, {}, old.id);
    } else {
      redirect(editor, current->uses(old.id), replacement);
    }
    return mended(editor.finish(), current);
  };
  return editOfValue(fmt::format("Use {} for {}", model.value(replacement).name, model.value(missing).name), missing,
                     apply);
}

Edit giveValuesFreshNames(std::string title, std::vector<ValueId> values) {
  return {std::move(title), [values = std::move(values)](const ModelPtr& model) {
            ModelEditor editor(model);
            for (const ValueId id : values) {
              if (model->contains(id)) editor.value(id).name = editor.freshValueName(model->value(id).name);
            }
            return mended(editor.finish(), model);
          }};
}

Edit giveNodesFreshNames(std::vector<NodeId> nodes) {
  std::string title = "Rename " + counted(std::ssize(nodes), "node");
  return {std::move(title), [nodes = std::move(nodes)](const ModelPtr& model) -> Result<ModelPtr> {
            ModelEditor editor(model);
            for (const NodeId id : nodes) {
              if (model->contains(id)) editor.node(id).name = editor.freshNodeName(model->node(id).name);
            }
            return editor.finish();
          }};
}

Edit sortNodes() {
  return {"Sort the nodes", [](const ModelPtr& model) { return mended(model, model); }};
}

}  // namespace onnxscope
