#pragma once

#include "app/services/explain/investigation.h"

// Faults of a run that gave finite outputs and no error.
namespace onnxscope::explain {

// Whether it gave outputs that no diagnostic has shown to be wrong.
bool mayHideFault(const DiagnosedRun& run);
// Adds the first of the two faults below that such a run has.
void findSilentValues(Investigation& investigation);
// A float16 model that the optimiser breaks may overflow as well. Keeping its norms in float32 then mends both, so that
// repair becomes the first of the optimiser's fault too.
void findOverflowBehindOptimizerFault(Investigation& investigation);

// Steps through a model that computes in float16, and looks for an Inf that later nodes turn into wrong numbers.
std::optional<Diagnostic> findSwallowedOverflow(Investigation& investigation);
// Runs the model on other feeds, and looks for the node from which an output that stays the same no longer changes.
std::optional<Diagnostic> findConstantOutput(Investigation& investigation);

// Whether it is a tensor of several numbers that are all the same.
bool isUniform(const Datum& value);

}  // namespace onnxscope::explain
