#pragma once

#include "core/diagnose/examination.h"

namespace onnxscope {

// For nodes of one operator that neither the model's opset nor the runtime has: says where it is to be had.
Diagnostic unknownOperatorFault(const Examination& exam, const std::vector<NodeId>& nodes);
// For all the nodes that PyTorch left as calls of its own operators.
Diagnostic atenFault(const Examination& exam, const std::vector<NodeId>& nodes);

}  // namespace onnxscope
