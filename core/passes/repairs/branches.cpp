#include "core/passes/repairs/branches.h"

#include "core/model/queries.h"
#include "core/passes/finish_edit.h"

namespace onnxscope {

std::optional<bool> knownCondition(const Model& model, const Shapes& shapes, NodeId id) {
  const Node& node = model.node(id);
  // The shapes in a function are those of its first call only.
  if (!node.is("If") || !node.input(0) || isInFunction(model, node.graph)) return {};
  const ValueShape& flag = shapes.of(node.input(0));
  if (flag.declared || !flag.elements || flag.elements->size() != 1) return {};
  const std::optional<int64_t> value = flag.elements->front().expr.constant();
  return value ? std::optional(*value != 0) : std::nullopt;
}

std::map<NodeId, bool> knownConditions(const Model& model, const Shapes& shapes) {
  std::map<NodeId, bool> conditions;
  for (const NodeId id : model.allNodes())
    if (const auto condition = knownCondition(model, shapes, id)) conditions[id] = *condition;
  return conditions;
}

Edit inlineBranches(std::string title, std::map<NodeId, bool> conditions) {
  const auto apply = [conditions = std::move(conditions)](const ModelPtr& model) -> Result<ModelPtr> {
    Rewriter rewriter(model);
    for (const auto& [id, condition] : conditions) {
      // It may have been in a branch that was dropped.
      if (!rewriter.contains(id)) continue;
      const Node& node = model->node(id);
      const GraphId branch = node.graphAttribute(condition ? "then_branch" : "else_branch");
      if (!branch || model->graph(branch).outputs.size() != node.outputs.size() || !model->graph(branch).inputs.empty())
        return fail("The branch of {} does not fit that node", model->displayName(id));
      rewriter.inlineBranch(id, branch);
    }
    return finishEdit(rewriter);
  };
  return {std::move(title), apply};
}

}  // namespace onnxscope
