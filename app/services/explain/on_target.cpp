// A failure on a target is either the model's own fault, which ONNX Runtime meets too, or a refusal.

#include <algorithm>

#include "app/services/explain/investigation.h"
#include "app/services/node_loading.h"
#include "app/services/target.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"
#include "providers/api/capabilities.h"
#include "providers/api/exhaustion.h"

namespace onnxscope::explain {
namespace {

// Whether it says no more than that this runtime does not take a node.
bool blamesOnlyTheRuntime(const Diagnostic& found) {
  return hasCode(found, {codes::unknownOperator, codes::unsupportedOperator, codes::runtimeFailure});
}

std::optional<RunFailure> failureOnReference(const Investigation& investigation) {
  const DiagnosedRun& run = investigation.run;
  const ProviderConfig reference{.optimization = Optimization::None};
  return Experiment(investigation.worker, investigation.progress)
      .run(run.analysis->model, run.feeds.data, reference)
      .failure;
}

void leadWithRefusals(Investigation& investigation) {
  Diagnostics& all = investigation.run.diagnostics;
  const Diagnostics refusals = target::explainRefusal(investigation.worker, investigation.run, investigation.progress);
  std::erase_if(all, blamesOnlyTheRuntime);
  all.insert(all.begin(), refusals.begin(), refusals.end());
}

void diagnoseOnReference(Investigation& investigation) {
  DiagnosedRun& run = investigation.run;
  const Analysis& own = *run.analysis;
  Worker& worker = investigation.worker;
  const RuntimeTraits traits = orThrow(worker.describe({}, investigation.progress)).traits;
  const AnalysisPtr analysis =
      orThrow(analyse(own.model, own.plan, traits, own.symbolic, investigation.progress, nodeLoaderFor(worker, {})));
  run.diagnostics = orThrow(runAndDiagnose(worker, analysis, {}, {}, investigation.progress))->diagnostics;
  if (!hasError(run.diagnostics)) return leadWithRefusals(investigation);
  run.diagnostics.front().details.push_back(
      fmt::format("{} fails too, and said: {}", own.runtime.name, runtimeGist(run.result.failure->message)));
}

}  // namespace

void explainFailureOnTarget(Investigation& investigation) {
  const DiagnosedRun& run = investigation.run;
  const RunFailure& failure = *run.result.failure;
  const bool mayBeRefusal = failure.stage != RunFailure::Stage::Feed && !wasKilled(failure) && !ranOutOfMemory(failure);
  if (!capabilitiesOf(run.config).isInPython) {
    explainFailure(investigation, failure);
    if (mayBeRefusal && blamesOnlyTheRuntime(run.diagnostics.front()) && !failureOnReference(investigation))
      leadWithRefusals(investigation);
    return;
  }
  if (wasKilled(failure)) return explainFailure(investigation, failure);
  // A model with the target's own operators loads nowhere else.
  const std::optional<RunFailure> elsewhere = failureOnReference(investigation);
  const bool isInvalid = std::ranges::any_of(run.diagnostics, [](const Diagnostic& found) {
    return found.severity == Severity::Error && !blamesOnlyTheRuntime(found);
  });
  if (elsewhere && (elsewhere->stage != RunFailure::Stage::Load || isInvalid))
    return diagnoseOnReference(investigation);
  if (failure.stage == RunFailure::Stage::Feed) refuse("{}", failure.message);
  leadWithRefusals(investigation);
}

}  // namespace onnxscope::explain
