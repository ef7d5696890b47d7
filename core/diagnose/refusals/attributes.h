#pragma once

#include "core/diagnose/refusals/trials.h"

namespace onnxscope {

// Finds the attributes for which the nodes are refused, and values that the runtime takes, by loading variants.
std::optional<Diagnostic> explainByAttributes(const Examination& exam, const RefusedNodes& refused);

// For a StringNormalizer whose locale the machine lacks. Its repair names `available`, unless that is empty.
Diagnostic missingLocaleFault(const Model& model, NodeId node, const std::string& available = "C.UTF-8");

}  // namespace onnxscope
