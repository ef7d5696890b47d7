#pragma once

#include "providers/debug/diagnosed_run.h"
#include "providers/worker/stepper.h"

// Explaining what a run showed, by experiments: stepping, and running a repaired model.
namespace onnxscope::explain {

struct Investigation {
  // Thrown when the worker cannot do its job or is cancelled, and caught by runAndDiagnose and stepAndDiagnose.
  struct Stopped {
    Error error;
  };

  Worker& worker;
  DiagnosedRun& run;
  const Progress& progress;
  std::unique_ptr<Stepper> stepper;

  const Analysis& analysis() const { return *run.analysis; }
  const Model& model() const { return *run.analysis->model; }

  template <class T>
  static T need(Result<T> result) {
    if (!result) throw Stopped{result.error()};
    if constexpr (!std::is_void_v<T>) return std::move(*result);
  }

  std::unique_ptr<Stepper> newStepper(ModelPtr model) const;
  // Steps to the end or to a failure, once.
  const StepState& stepThrough();
  // Runs the model with a repair applied; nothing if it cannot be applied.
  std::optional<RunResult> runWith(const Edit& edit, const RunOptions& options = {});
};

bool hasCode(const Diagnostic& found, std::initializer_list<const char*> among);

// Puts the diagnostic that explains the failure first, with the runtime's words.
void explainFailure(Investigation& investigation, const RunFailure& failure);
// For a node that fails on its own, from the values that reach it.
Diagnostic explainStep(Investigation& investigation, const Analysis& analysis, NodeId node, bool isRefusal);
// Traces NaN or Inf in the outputs back to where it began.
std::optional<Diagnostic> explainNonFinite(Investigation& investigation);

}  // namespace onnxscope::explain
