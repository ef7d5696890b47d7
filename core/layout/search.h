#pragma once

#include "core/model/model.h"
#include "core/model/selection.h"
#include "core/shapes/shapes.h"

namespace onnxscope::layout {

// Nodes by name, operator or "#114", and tensors by name or by a symbol in their shape. Every word of the query must
// occur, in any letter case. Exact matches come first, and then the order is the file's.
std::vector<Selection> search(const Model& model, const Shapes& shapes, std::string_view query);

}  // namespace onnxscope::layout
