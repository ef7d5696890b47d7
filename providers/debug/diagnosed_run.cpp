#include "providers/debug/diagnosed_run.h"

#include <algorithm>

#include "core/diagnose/codes.h"
#include "core/model/model.h"
#include "core/tensor/difference.h"
#include "providers/debug/explain/investigation.h"

namespace onnxscope {
namespace explain {

std::unique_ptr<Stepper> Investigation::newStepper(ModelPtr stepped) const {
  return std::make_unique<Stepper>(worker, std::move(stepped), run.feeds.data, run.config);
}

const StepState& Investigation::stepThrough() {
  if (!stepper) {
    stepper = newStepper(analysis().model);
    need(stepper->advance({}, progress));
  }
  return stepper->state();
}

std::optional<RunResult> Investigation::runWith(const Edit& edit, const RunOptions& options) {
  const auto edited = edit.apply(analysis().model);
  if (!edited) return {};
  return need(worker.run(*edited, run.feeds.data, run.config, options, progress));
}

}  // namespace explain

namespace {

using explain::Investigation;

// These are faults even when nothing fails.
bool mayBeSilent(const Diagnostic& found) {
  constexpr std::array silent{codes::sharedSymbol,    codes::bakedSize,   codes::foldedBatch, codes::looseSqueeze,
                              codes::indexOutOfRange, codes::outputShape, codes::staleShape};
  return std::ranges::count(silent, found.code) > 0;
}

bool agree(const NamedData& expected, const NamedData& actual) {
  return std::ranges::all_of(expected, [&](const auto& output) {
    return actual.contains(output.first) && differenceBetween(output.second, actual.at(output.first)).agrees();
  });
}

// Whether stale shapes reach the results depends on the runtime's optimiser, so only a run with true ones can tell.
void weighStaleShapes(Investigation& investigation, Diagnostic& stale) {
  const Model& model = investigation.model();
  const bool isRead = stale.severity != Severity::Note || !model.uses(stale.value).empty();
  if (!isRead || !investigation.analysis().runtime.trustsStoredShapes) return;
  const RunOptions seeded{.seedRandomOperators = true};
  const auto refreshed = investigation.runWith(stale.fixes.front().edit, seeded);
  if (!refreshed || refreshed->failure) return;
  const Edit nothing{"", [](const ModelPtr& same) { return same; }};
  if (agree(refreshed->outputs, investigation.run.result.outputs) ||
      agree(refreshed->outputs, investigation.runWith(nothing, seeded)->outputs)) {
    if (stale.severity == Severity::Error) stale.severity = Severity::Warning;
    return;
  }
  stale.severity = Severity::Error;
  stale.details.emplace_back("the run gives other outputs than it does with true shapes");
}

// A model that ran has no error of a kind that would have stopped it.
void reviseAfterSuccess(Investigation& investigation) {
  for (Diagnostic& found : investigation.run.diagnostics) {
    if (found.code == codes::staleShape) weighStaleShapes(investigation, found);
    if (found.code == codes::unknownOperator) found.severity = Severity::Note;
    if (found.severity != Severity::Error || mayBeSilent(found)) continue;
    found.severity = Severity::Warning;
    found.details.push_back(investigation.analysis().runtime.name + " ran the model all the same");
  }
}

Result<DiagnosedRunPtr> diagnosed(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                  const Progress& progress, const std::function<void(Investigation&)>& execute) {
  auto feeds = makeFeeds(*analysis->model, *analysis->symbolic, analysis->plan);
  if (!feeds) return fail(feeds.error());
  DiagnosedRun run{analysis, config, std::move(*feeds), {}, analysis->diagnostics};
  try {
    Investigation investigation{worker, run, progress};
    execute(investigation);
    if (run.result.failure) {
      explain::explainFailure(investigation, *run.result.failure);
    } else if (auto found = explain::explainNonFinite(investigation)) {
      run.diagnostics.push_back(std::move(*found));
    }
  } catch (const Investigation::Stopped& stopped) {
    return fail(stopped.error);
  }
  std::ranges::stable_sort(run.diagnostics, {}, &Diagnostic::severity);
  return std::make_shared<const DiagnosedRun>(std::move(run));
}

// What is wrong with a model that cannot even be handed to a runtime is known already.
bool cannotBeHandedOver(const Diagnostics& diagnostics) {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& found) {
    return found.code == codes::unreadableWeight || found.code == codes::recursiveFunction ||
           found.code == codes::missingFeed;
  });
}

}  // namespace

Result<DiagnosedRunPtr> runAndDiagnose(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                       const RunOptions& options, const Progress& progress) {
  return diagnosed(worker, analysis, config, progress, [&](Investigation& investigation) {
    DiagnosedRun& run = investigation.run;
    auto result = worker.run(analysis->model, run.feeds.data, config, options, progress);
    if (!result && !result.error().cancelled && cannotBeHandedOver(run.diagnostics)) {
      result = RunResult{.failure = RunFailure{RunFailure::Stage::Load}};
    }
    run.result = Investigation::need(std::move(result));
    if (!run.result.failure) reviseAfterSuccess(investigation);
  });
}

Result<DiagnosedRunPtr> stepAndDiagnose(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                        NodeId until, const Progress& progress) {
  return diagnosed(worker, analysis, config, progress, [&](Investigation& investigation) {
    RunResult& result = investigation.run.result;
    investigation.stepper = investigation.newStepper(analysis->model);
    Stepper& stepper = *investigation.stepper;
    const auto advanced = stepper.advance({.until = until}, progress);
    if (!advanced && !advanced.error().cancelled && cannotBeHandedOver(analysis->diagnostics)) {
      result.failure = RunFailure{RunFailure::Stage::Load};
      return;
    }
    Investigation::need(advanced);
    result.failure = stepper.state().failure;
    if (result.failure) return;
    if (!until) {
      result.outputs = Investigation::need(stepper.outputs(progress));
      return;
    }
    if (std::ranges::count(stepper.state().done, until) == 0) {
      Investigation::need<void>(fail("{} did not run on these feeds", analysis->model->displayName(until)));
    }
    for (const ValueId id : analysis->model->node(until).outputs) {
      if (id) result.outputs[analysis->model->value(id).name] = Investigation::need(stepper.value(id, progress));
    }
  });
}

}  // namespace onnxscope
