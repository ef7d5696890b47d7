#pragma once

#include "app/services/blame.h"
#include "app/services/blame/passes.h"
#include "app/services/diagnosed_run.h"

// The diagnostic for a fault of the optimiser: its pass, its node, and what avoids it. These functions throw.
namespace onnxscope::optimizer {

// For a run that fails. Nothing if it does so whatever the level of optimisation.
std::optional<Diagnostic> explainFailure(Worker& worker, const DiagnosedRun& run, const Progress& progress);

// For a run whose outputs are wrong, as `blame` has found. The fault lies among `nodes`, and `isRight` judges the run
// of a repaired model.
Diagnostic explainWrongValues(Worker& worker, const DiagnosedRun& run, const Blame& blame,
                              const std::vector<NodeId>& nodes, const std::function<bool(const RunResult&)>& isRight,
                              const Progress& progress);

// Names the passes as causes, with the session settings that turn them off as advice.
void addBlame(const Blame& blame, Diagnostic& found);
// The passes that it named.
Passes blamedPasses(const Diagnostic& found);

}  // namespace onnxscope::optimizer
