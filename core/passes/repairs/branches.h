#pragma once

#include <map>

#include "core/passes/edit.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// The value of an If's condition, where these shapes decide it.
std::optional<bool> knownCondition(const Model& model, const Shapes& shapes, NodeId node);
// Those of all If nodes outside functions.
std::map<NodeId, bool> knownConditions(const Model& model, const Shapes& shapes);

// Replaces each If by the branch that it takes when its condition has that value.
Edit inlineBranches(std::string title, std::map<NodeId, bool> conditions);

}  // namespace onnxscope
