#pragma once

#include "app/services/diagnosed_run.h"

// The checks of a run that take more runs, and so come after its outputs have been shown.
namespace onnxscope {

bool needsOutputChecks(const DiagnosedRun& run);

// The run again, with what those checks found: a float16 overflow that a later node hides, an output that does not
// change with the feeds, and the outcome of checkOptimizer(). It fails only when cancelled.
Result<DiagnosedRunPtr> checkOutputs(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress = {},
                                     Worker* unoptimized = nullptr);

// Whether two processes may hold the model at once.
bool canBeLoadedTwice(const Model& model);

// Before a run: loads the model for it, and at the same time, in the worker that it returns, for checkOutputs(). Null
// where that gains nothing, and then the run and the checks load it themselves and report what goes wrong.
std::unique_ptr<Worker> loadBothWays(Worker& worker, const Analysis& analysis, const ProviderConfig& config,
                                     const Progress& progress);

}  // namespace onnxscope
