#pragma once

#include "app/services/explain/investigation.h"

// Faults of a run that gave finite outputs and no error.
namespace onnxscope::explain {

// Steps through a model that computes in float16, and looks for an Inf that later nodes turn into wrong numbers.
std::optional<Diagnostic> findSwallowedOverflow(Investigation& investigation);
// Runs the model on other feeds, and looks for the node from which an output that stays the same no longer changes.
std::optional<Diagnostic> findConstantOutput(Investigation& investigation);

// Whether it is a tensor of several numbers that are all the same.
bool isUniform(const Datum& value);

}  // namespace onnxscope::explain
