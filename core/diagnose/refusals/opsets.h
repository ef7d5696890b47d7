#pragma once

#include "core/diagnose/examination.h"
#include "core/model/schema.h"

// Which opsets a node is written for.
namespace onnxscope {

// What is wrong with its attributes, inputs and outputs; empty if nothing is.
std::string faultOfForm(const Node& node, const OperatorSchema& schema);
// Those from 7 on in which the standard has the operator in the node's form, the nearest to `near` first.
std::vector<int64_t> fittingOpsets(const Node& node, int64_t near);

// A cause that lies in the model's opset_import.
Cause importCause(std::string message);
// For a node that does not fit its opset, in its form or its types: says which it fits, and offers to settle on one.
void suggestOpset(const Examination& exam, const Node& node, Diagnostic& found);

}  // namespace onnxscope
