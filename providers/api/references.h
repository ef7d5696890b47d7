#pragma once

#include "core/model/model.h"

// In a function's body, an attribute can stand for one of the node that calls it.
namespace onnxscope {

bool hasReferences(const Node& node);

// Each reference becomes the caller's attribute, else the function's default, else nothing. Both may be null.
Node withReferencesBound(Node node, const Node* caller, const FunctionHeader* function);

}  // namespace onnxscope
