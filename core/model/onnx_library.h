#pragma once

#include "core/model/model.h"

// The onnx library's algorithms, on our own types.
namespace onnxscope {

// What the full checker objects to; empty when the model passes. Large weights are not read.
// Throws if the checker cannot be started.
std::vector<std::string> checkerFindings(const Model& model);

// The standard's function body for a node, with its attributes bound, as a model of its own. The main graph has one
// input and one output for each that the node has and does not leave out, in order. `types` has an entry per input.
Result<ModelPtr> expandStandardFunction(const Node& node, int64_t opset, std::span<const DeclaredType> types);

}  // namespace onnxscope
