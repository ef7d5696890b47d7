#include "app/services/diagnosed_run.h"

#include <algorithm>

#include "app/services/common/nan.h"
#include "app/services/explain/investigation.h"
#include "app/services/explain/silent_values.h"
#include "app/services/target.h"
#include "core/diagnose/codes.h"
#include "core/model/weight_limit.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

using explain::Investigation;

// That is a limit of ours, and no fault of the model.
void refuseOversizedWeight(const Model& model, const RunFailure& failure) {
  const ValueId value = failure.value || !failure.node ? failure.value : model.node(failure.node).output(0);
  if (const WeightPtr weight = value ? model.storedData(value) : nullptr) orThrow(checkFitsInMemory(*weight));
}

bool agree(const NamedData& expected, const NamedData& actual) {
  return std::ranges::all_of(expected, [&](const auto& output) {
    return actual.contains(output.first) && differenceBetween(output.second, actual.at(output.first)).agrees();
  });
}

// Before a run has failed, only a pasted message quotes a runtime.
bool isFromElsewhere(const Diagnostic& found) { return !found.runtimeMessage.empty(); }

// Nothing if the repaired model does not run.
std::optional<bool> repairChangesOutputs(Investigation& investigation, const Diagnostic& found) {
  const RunOptions seeded{.seedRandomOperators = true};
  const auto repaired = investigation.runWith(found.fixes.front().edit, seeded);
  if (!repaired || repaired->failure) return {};
  const Edit nothing{"", [](const ModelPtr& same) { return same; }};
  return !agree(repaired->outputs, investigation.run.result.outputs) &&
         !agree(repaired->outputs, investigation.runWith(nothing, seeded)->outputs);
}

// A model that ran has an error only if its outputs are wrong. Whether a stale shape or a baked size reaches them
// depends on the runtime's optimiser, so only a run of the repaired model can tell.
void reviseAfterSuccess(Investigation& investigation) {
  using namespace codes;
  const RuntimeTraits& runtime = investigation.analysis().runtime;
  for (Diagnostic& found : investigation.run.diagnostics) {
    if (isFromElsewhere(found)) {
      found.details.push_back(fmt::format("{} runs it here, with these feeds", runtime.name));
      continue;
    }
    const bool isError = found.severity == Severity::Error;
    const bool mayMislead =
        found.code == staleShape && runtime.trustsStoredShapes && !investigation.model().uses(found.value).empty();
    if (found.code == unknownOperator) found.severity = Severity::Note;
    if ((!isError && !mayMislead) ||
        explain::hasCode(found, {unknownOperator, sharedSymbol, statedSize, indexOutOfRange, outputShape, unknownFeed,
                                 fixedPositions}))
      continue;
    const bool mayBeSilent =
        explain::hasCode(found, {staleShape, bakedSize, foldedBatch, looseSqueeze, emptyAxis}) && !found.fixes.empty();
    const std::optional<bool> isWrong = mayBeSilent ? repairChangesOutputs(investigation, found) : false;
    if (isWrong == true) {
      found.severity = Severity::Error;
      found.details.push_back(runtime.name + " runs it, but gives other outputs than with the repair");
    } else if (isWrong == false && isError) {
      found.severity = Severity::Warning;
      found.details.push_back(runtime.name + " runs it all the same");
    }
  }
}

Result<DiagnosedRunPtr> diagnosed(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                  const Progress& progress, const std::function<void(Investigation&)>& execute) {
  return guarded([&] {
    DiagnosedRun run{analysis,
                     config,
                     orThrow(makeFeeds(*analysis->model, *analysis->symbolic, analysis->plan)),
                     {},
                     analysis->diagnostics};
    Investigation investigation{worker, run, progress};
    execute(investigation);
    if (run.result.failure) {
      refuseOversizedWeight(*analysis->model, *run.result.failure);
      if (isTarget(config) && !investigation.stepper) {
        explain::explainFailureOnTarget(investigation);
      } else {
        explain::explainFailure(investigation, *run.result.failure);
      }
      // A pasted message may have told of this very failure.
      const Diagnostic first = run.diagnostics.front();
      const auto repeats = [&](const Diagnostic& found) {
        return isFromElsewhere(found) && found.code == first.code && found.node == first.node;
      };
      run.diagnostics.erase(std::remove_if(run.diagnostics.begin() + 1, run.diagnostics.end(), repeats),
                            run.diagnostics.end());
      explain::findOverflowBehindOptimizerFault(investigation);
    } else if (auto found = explain::explainNonFinite(investigation)) {
      run.diagnostics.push_back(std::move(*found));
    }
    std::ranges::stable_sort(run.diagnostics, {}, &Diagnostic::severity);
    return std::make_shared<const DiagnosedRun>(std::move(run));
  });
}

// What is wrong with a model that cannot even be handed to a runtime is known already.
bool cannotBeHandedOver(const Diagnostics& diagnostics) {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& found) {
    return explain::hasCode(found, {codes::unreadableWeight, codes::recursiveFunction, codes::missingFeed});
  });
}

}  // namespace

std::vector<std::string> DiagnosedRun::borrowedNodes() const {
  std::vector<std::string> names;
  if (!capabilitiesOf(config).borrowsOperators) return names;
  for (const auto& [node, lender] : result.placement) names.push_back(analysis->model->displayName(node));
  return names;
}

Result<DiagnosedRunPtr> runAndDiagnose(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                       const RunOptions& options, const Progress& progress) {
  return diagnosed(worker, analysis, config, progress, [&](Investigation& investigation) {
    DiagnosedRun& run = investigation.run;
    const bool onlyBuilds = isTarget(config) && orThrow(worker.describe(config, progress)).onlyBuilds;
    auto result = onlyBuilds ? target::build(worker, run, progress)
                             : worker.run(analysis->model, run.feeds.data, config, options, progress);
    if (!result && !result.error().cancelled && cannotBeHandedOver(run.diagnostics)) {
      result = RunResult{.failure = RunFailure{RunFailure::Stage::Load}};
    }
    run.result = orThrow(std::move(result));
    if (run.result.failure) return;
    if (onlyBuilds || options.loadOnly) {
      std::erase_if(run.diagnostics, [](const Diagnostic& found) { return found.code == codes::unknownOperator; });
    } else {
      reviseAfterSuccess(investigation);
    }
    std::ranges::move(target::fallbackNotes(run), std::back_inserter(run.diagnostics));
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
    orThrow(advanced);
    result.failure = stepper.state().failure;
    if (result.failure) return;
    if (!until) {
      result.outputs = orThrow(stepper.outputs(progress));
      if (!firstWithNan(result.outputs)) explain::findSilentValues(investigation);
      return;
    }
    if (std::ranges::count(stepper.state().done, until) == 0)
      refuse("{} did not run on these feeds", analysis->model->displayName(until));
    for (const ValueId id : analysis->model->node(until).outputs) {
      if (id) result.outputs[analysis->model->value(id).name] = orThrow(stepper.value(id, progress));
    }
  });
}

}  // namespace onnxscope
