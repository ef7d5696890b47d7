#pragma once

#include "app/services/diagnosed_run.h"

// The checks of a run that take more runs, and so come after its outputs have been shown.
namespace onnxscope {

bool needsOutputChecks(const DiagnosedRun& run);

// The run again, with what those checks found: a float16 overflow that a later node hides, an output that does not
// change with the feeds, and the outcome of checkOptimizer(). It fails only when cancelled.
Result<DiagnosedRunPtr> checkOutputs(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress = {});

}  // namespace onnxscope
