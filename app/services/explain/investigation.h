#pragma once

#include "app/services/common/experiment.h"
#include "app/services/diagnosed_run.h"
#include "core/tensor/statistics.h"

// Explaining what a run showed, by experiments: stepping, and running a repaired model.
namespace onnxscope::explain {

// An experiment that cannot be tried, or is cancelled, throws its Error.
struct Investigation {
  Worker& worker;
  DiagnosedRun& run;
  const Progress& progress;
  std::unique_ptr<Stepper> stepper;

  const Analysis& analysis() const { return *run.analysis; }
  const Model& model() const { return *run.analysis->model; }

  std::unique_ptr<Stepper> newStepper(ModelPtr model) const;
  // A new one that has gone to the end, or to a failure.
  std::unique_ptr<Stepper> finishedStepper(ModelPtr model) const;
  // Steps to the end or to a failure, once.
  const StepState& stepThrough();
  // As the steps left it; None if there is no such value.
  Datum valueOf(ValueId id) const;
  // Runs the model with a repair applied; nothing if it cannot be applied.
  std::optional<RunResult> runWith(const Edit& edit, const RunOptions& options = {});
  // Whether the model with a repair applied can be stepped to its end.
  bool stepsThroughWith(const Edit& edit);
};

inline constexpr const char* generatedFeedsCaveat = "the feeds were generated, and real ones may not do this";

bool hasCode(const Diagnostic& found, std::initializer_list<const char*> among);
// "x runs from -1 to 3.5".
Cause rangeCause(const Model& model, ValueId value, const Statistics& range);

// Puts the diagnostic that explains the failure first, with the runtime's words.
void explainFailure(Investigation& investigation, const RunFailure& failure);
// The same for a whole run on a target, which may have refused a sound model.
void explainFailureOnTarget(Investigation& investigation);
// For a node that fails on its own, from the values that reach it.
Diagnostic explainStep(Investigation& investigation, const Analysis& analysis, NodeId node, bool isRefusal);
// Traces NaN or Inf in the outputs back to where it began.
std::optional<Diagnostic> explainNonFinite(Investigation& investigation);

}  // namespace onnxscope::explain
