#pragma once

#include "app/services/diagnosed_run.h"

namespace onnxscope {

// Whether the runtime rewrites the graph before it runs it.
bool usesOptimizer(const ProviderConfig& config);

// Whether the run gave outputs that an optimiser had a hand in.
bool needsOptimizerCheck(const DiagnosedRun& run);

// The run again, with its outputs held against those of a run with optimisation off. A difference that rounding does
// not explain is a diagnostic. It fails only when cancelled: a check that cannot be made says so.
Result<DiagnosedRunPtr> checkOptimizer(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress = {});

}  // namespace onnxscope
