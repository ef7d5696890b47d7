#pragma once

#include "app/services/diagnosed_run.h"

// What a target says about a model, as diagnostics with a repair that the target has accepted. See isTarget().
namespace onnxscope::target {

// For a run that failed: a diagnostic for each kind of node that the target refuses. Throws an Error if the target
// cannot be asked.
Diagnostics explainRefusal(Worker& worker, const DiagnosedRun& run, const Progress& progress);

// For a run that did not fail: the nodes that are left to the CPU.
Diagnostics fallbackNotes(const DiagnosedRun& run);

// The run of a target that only builds. One that needs a range of sizes is given one, which a diagnostic then states.
Result<RunResult> build(Worker& worker, DiagnosedRun& run, const Progress& progress);

}  // namespace onnxscope::target
