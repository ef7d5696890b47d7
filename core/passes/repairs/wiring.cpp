#include <algorithm>

#include "core/base/text.h"
#include "core/passes/finish_edit.h"
#include "core/passes/repairs/repairs.h"
#include "core/rewrite/node_builder.h"

namespace onnxscope {

Edit reconnectReaders(const Model& model, std::map<ValueId, ValueId> replacements) {
  const auto& [firstMissing, firstReplacement] = *replacements.begin();
  std::string title = fmt::format("Use {} for {}", model.value(firstReplacement).name, model.value(firstMissing).name);
  if (replacements.size() > 1) title += ", and likewise for " + counted(std::ssize(replacements) - 1, "more name");
  const auto apply = [replacements = std::move(replacements)](const ModelPtr& current) -> Result<ModelPtr> {
    Rewriter rewriter(current);
    for (const auto& [missing, replacement] : replacements) {
      if (!current->contains(missing) || !current->contains(replacement))
        return fail("That tensor is no longer in the model");
      if (current->isGraphOutput(missing)) {
        const Value& output = current->value(missing);
        NodeBuilder(rewriter, output.graph, output.name).add("Identity", {replacement}, {}, missing);
      } else {
        rewriter.replace(missing, replacement);
      }
    }
    return finishEdit(rewriter);
  };
  return {std::move(title), apply};
}

Edit giveValuesFreshNames(std::string title, std::vector<ValueId> values,
                          std::vector<std::pair<Use, ValueId>> readers) {
  const auto apply = [values = std::move(values), readers = std::move(readers)](const ModelPtr& model) {
    Rewriter rewriter(model);
    ModelEditor& editor = rewriter.editor();
    for (const ValueId id : values) {
      if (model->contains(id)) editor.value(id).name = editor.freshValueName(model->value(id).name);
    }
    for (const auto& [reader, value] : readers) {
      if (model->contains(reader.node) && model->contains(value)) rewriter.setInput(reader, value);
    }
    return finishEdit(rewriter);
  };
  return {std::move(title), apply};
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

Edit removeUnreadWeights(std::vector<ValueId> weights) {
  std::string title = "Remove " + counted(std::ssize(weights), "unused weight");
  return {std::move(title), [weights = std::move(weights)](const ModelPtr& model) -> Result<ModelPtr> {
            Rewriter rewriter(model);
            for (const ValueId id : weights) {
              if (model->contains(id)) rewriter.pruneConstant(id);
            }
            return rewriter.finish();
          }};
}

Edit sortNodes() {
  return {"Sort the nodes", [](const ModelPtr& model) {
            Rewriter rewriter(model);
            return finishEdit(rewriter);
          }};
}

}  // namespace onnxscope
