#pragma once

#include "core/model/editor.h"
#include "core/model/schema.h"
#include "core/passes/edit.h"

// Edits of the numbers in a model: attributes, constants and weights.
namespace onnxscope {

// Fails on an attribute that the operator lacks or takes in another kind, and on a required one that is missing.
Result<> checkAttributes(const OperatorSchema& schema, std::span<const Attribute> attributes);

// Replaces all of a node's attributes, which changes, adds or removes some.
Edit setAttributes(NodeId node, std::vector<Attribute> attributes);
// For an initializer, or the output of a Constant node. The type and the shape may change.
Edit setConstant(ValueId value, Tensor tensor);
// From npy, npz (its one array, or the one of the weight's name) or pb. The numbers take the weight's type.
Edit replaceWeight(ValueId value, std::string path);

}  // namespace onnxscope
