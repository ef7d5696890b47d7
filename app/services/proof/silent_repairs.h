#pragma once

#include "app/services/proof/trial.h"
#include "core/diagnose/analysis.h"

namespace onnxscope {

// The code of a fault that gave the original wrong values without an error, and that the edits have removed. Its
// repair is meant to change the outputs. Empty if there is none.
std::string repairedSilentFault(const Trial& trial, const AnalysisPtr& original, const ProviderConfig& config);

}  // namespace onnxscope
