#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

// What an edit was meant for may be gone by the time that it is applied. These edits then fail with a clear message.
namespace onnxscope {

Edit editOfNode(std::string title, NodeId id, std::function<Result<ModelPtr>(const ModelPtr&, const Node&)> apply);
Edit editOfNodes(std::string title, std::vector<NodeId> ids,
                 std::function<Result<ModelPtr>(const ModelPtr&, const std::vector<NodeId>&)> apply);
Edit editOfValue(std::string title, ValueId id, std::function<Result<ModelPtr>(const ModelPtr&, const Value&)> apply);
// For a repair that was worked out while diagnosing: it fits only the snapshot that it was made for.
Edit preparedEdit(std::string title, ModelPtr before, ModelPtr edited);

}  // namespace onnxscope
