#include "core/passes/edit_targets.h"

#include <algorithm>

#include "core/passes/stored_shapes.h"

namespace onnxscope {

Edit editOfNode(std::string title, NodeId id, std::function<Result<ModelPtr>(const ModelPtr&, const Node&)> apply) {
  return {std::move(title), [id, apply = std::move(apply)](const ModelPtr& model) {
            return model->contains(id) ? apply(model, model->node(id)) : fail("That node is no longer in the model");
          }};
}

Edit editOfNodes(std::string title, std::vector<NodeId> ids,
                 std::function<Result<ModelPtr>(const ModelPtr&, const std::vector<NodeId>&)> apply) {
  return {std::move(title), [ids = std::move(ids), apply = std::move(apply)](const ModelPtr& model) {
            const bool remain = std::ranges::all_of(ids, [&](NodeId id) { return model->contains(id); });
            return remain ? apply(model, ids) : fail("That node is no longer in the model");
          }};
}

Edit editOfValue(std::string title, ValueId id, std::function<Result<ModelPtr>(const ModelPtr&, const Value&)> apply) {
  return {std::move(title), [id, apply = std::move(apply)](const ModelPtr& model) {
            return model->contains(id) ? apply(model, model->value(id)) : fail("That tensor is no longer in the model");
          }};
}

Edit preparedEdit(std::string title, ModelPtr before, ModelPtr edited) {
  return {std::move(title), [before = std::move(before), edited = std::move(edited)](const ModelPtr& model) {
            return model == before ? withRefreshedShapes(edited, before)
                                   : fail("The model has changed since this repair was found");
          }};
}

}  // namespace onnxscope
