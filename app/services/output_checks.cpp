#include "app/services/output_checks.h"

#include "app/services/explain/silent_values.h"
#include "app/services/optimizer_check.h"

namespace onnxscope {

bool needsOutputChecks(const DiagnosedRun& run) { return explain::mayHideFault(run) || needsOptimizerCheck(run); }

// The optimiser's check comes last, since it may unload the model that the others run.
Result<DiagnosedRunPtr> checkOutputs(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress) {
  const auto checked = std::make_shared<DiagnosedRun>(*run);
  const Result<> done = guarded([&] {
    explain::Investigation investigation{worker, *checked, progress};
    explain::findSilentValues(investigation);
  });
  return done.and_then([&] { return checkOptimizer(worker, checked, progress); });
}

}  // namespace onnxscope
