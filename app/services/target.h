#pragma once

#include "app/services/diagnosed_run.h"

// What a target says about a model, as diagnostics with a repair that the target has accepted. See isTarget().
// These throw an Error when they cannot be done.
namespace onnxscope::target {

// For a run that failed: a diagnostic for each kind of node that the target refuses.
Diagnostics explainRefusal(Worker& worker, const DiagnosedRun& run, const Progress& progress);

// For a run that did not fail: the nodes that are left to the CPU, and the sizes to build for.
Diagnostics notesOnAcceptedModel(const DiagnosedRun& run);

}  // namespace onnxscope::target
