#pragma once

#include <map>

#include "core/model/model.h"
#include "core/passes/edit.h"

// Repairs of nodes that a runtime does not load.
namespace onnxscope {

// Sets some attributes of all the nodes, and removes others.
Edit changeAttributes(std::vector<NodeId> nodes, std::vector<Attribute> set, std::vector<std::string> removed);
// Imports that version of the domain, unless the model has one.
Edit moveToDomain(std::vector<NodeId> nodes, std::string domain, int64_t version);
Edit importDomain(std::string domain, int64_t version);
// Casts the inputs in those slots, for an operator that has no schema. Outputs that follow the first input's type are
// cast back.
Edit convertOperands(std::string title, std::vector<NodeId> nodes, std::vector<int> slots, ElementType to);
// Removes inputs of an If's branches, the keys. Their readers read the outer tensors that they are paired with.
Edit readOuterTensors(std::map<ValueId, ValueId> outerOf);
// From an opset before 7 to that one. It fails on a node that it cannot convert, and says which.
Edit upgradeEarlyOpset();

// "ai.onnx" for the standard's domain.
std::string domainText(const std::string& domain);

}  // namespace onnxscope
