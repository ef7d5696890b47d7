#include "app/services/output_checks.h"

#include <algorithm>

#include "app/services/explain/silent_values.h"
#include "app/services/optimizer_check.h"
#include "core/diagnose/codes.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace {

// No two runs of such a model agree, and its warning says why.
bool dropsAtRandom(const DiagnosedRun& run) {
  const Model& model = *run.analysis->model;
  return std::ranges::count(run.diagnostics, codes::trainingMode, &Diagnostic::code) > 0 &&
         std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return ops::drawsRandomNumbers(model, model.node(id)); });
}

}  // namespace

bool needsOutputChecks(const DiagnosedRun& run) {
  return !run.result.isOnlyBuilt && (explain::mayHideFault(run) || needsOptimizerCheck(run));
}

// The optimiser's check comes last, since it may unload the model that the others run.
Result<DiagnosedRunPtr> checkOutputs(Worker& worker, const DiagnosedRunPtr& run, const Progress& progress) {
  if (run->result.isOnlyBuilt || dropsAtRandom(*run)) return run;
  const auto checked = std::make_shared<DiagnosedRun>(*run);
  const Result<> done = guarded([&] {
    explain::Investigation investigation{worker, *checked, progress};
    explain::findSilentValues(investigation);
  });
  return done.and_then([&] { return checkOptimizer(worker, checked, progress); });
}

}  // namespace onnxscope
