#pragma once

#include "core/model/editor.h"
#include "core/passes/edit.h"

// What edits by hand and repairs share.
namespace onnxscope {

// The part that an edit names may be gone by the time that it is applied.
Edit editOfNode(std::string title, NodeId id, std::function<Result<ModelPtr>(const ModelPtr&, const Node&)> apply);
Edit editOfValue(std::string title, ValueId id, std::function<Result<ModelPtr>(const ModelPtr&, const Value&)> apply);

// For a repair that was worked out while diagnosing: it fits only the snapshot that it was made for.
Edit preparedEdit(std::string title, ModelPtr before, ModelPtr edited);

// Whether it is an input of the model that must be fed, or may be.
bool isFed(const Model& model, ValueId value);
// Whether the nodes of a graph may read the value: it is defined there, or in a graph around it.
bool isInScope(const Model& model, ValueId value, GraphId graph);
// The value of that name for the nodes of a graph, the innermost if there are several.
ValueId findInScope(const Model& model, std::string_view name, GraphId graph);
// Its inputs, and what its subgraphs read from outside.
std::vector<ValueId> valuesReadBy(const Model& model, NodeId node);
// For each node, by index: whether computing the values needs it. The walk does not go beyond the values in `given`.
std::vector<bool> nodesNeededFor(const Model& model, std::span<const ValueId> values,
                                 std::span<const ValueId> given = {});
// Fails if the value is out of the reader's scope, or is computed from the reader's own result.
Result<> checkCanRead(const Model& model, std::span<const Use> readers, ValueId value);

void redirect(ModelEditor& editor, std::span<const Use> readers, ValueId to);
// An initializer, or a Constant node where the format allows none.
ValueId addConstant(ModelEditor& editor, GraphId graph, std::string_view wantedName, Tensor tensor);
// The data of an initializer or of a Constant node, for all its readers.
void replaceConstant(ModelEditor& editor, ValueId constant, Tensor tensor);
// Removes those of the values that are constants which nothing reads.
ModelPtr withoutUnreadConstants(const ModelPtr& model, std::span<const ValueId> values);
void removeInitializers(ModelEditor& editor, GraphId graph, std::vector<ValueId> values);

// Puts producers before their readers again, and refreshes the stored shapes.
Result<ModelPtr> mended(const ModelPtr& edited, const ModelPtr& before);

}  // namespace onnxscope
