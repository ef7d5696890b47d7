#pragma once

#include "core/rewrite/node_builder.h"

// Changes one input of one node, whoever else reads the value.
namespace onnxscope {

// Also removes the old input if it is a constant that nothing else reads.
void replaceInput(Rewriter& rewriter, Use input, ValueId to);
// Changes the constant itself if this is its only reader, and otherwise gives the reader one of its own.
void setConstantInput(Rewriter& rewriter, Use input, Tensor tensor);
// Whether the operator takes that list as an attribute at the node's opset, rather than as an input.
bool takesAttribute(const Model& model, const Node& node, std::string_view name);

}  // namespace onnxscope
