#include "app/services/common/nan.h"
#include "app/services/proof/trial.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope {

std::vector<ProofStep> proveOnTarget(const Trial& trial, const ProviderConfig& target) {
  using Outcome = ProofStep::Outcome;
  const Progress quiet = trial.experiment.quiet();
  const ProviderInfo info = orThrow(trial.worker.describe(target, quiet));
  const std::string& name = info.traits.name;
  trial.experiment.report("Asking " + name, 0.9);
  const NamedData& feeds = trial.currentFeeds.data;
  const RunOptions options{.seedRandomOperators = true, .loadOnly = info.onlyBuilds};
  const RunResult result = orThrow(trial.worker.run(trial.request.edited, feeds, target, options, quiet));
  if (result.failure)
    return {{"Is refused by " + name, Outcome::Failed, "It " + failureText(trial.edited(), *result.failure)}};

  const ProofStep accepted{"Is accepted by " + name, Outcome::Passed,
                           fmt::format("Version {}, for {}", info.traits.version, feedSizesText(feeds))};
  const std::string agrees = "Gives the same outputs on " + name;
  if (info.onlyBuilds) return {accepted, {agrees, Outcome::Skipped, name + " only builds models here"}};
  if (trial.currentRun.failure) return {accepted, {agrees, Outcome::Skipped, "No other runtime runs it"}};
  if (hasRandomNodes(trial.edited())) return {accepted, {agrees, Outcome::Skipped, "It draws random numbers"}};
  if (const std::string difference = trial.differenceOf(trial.currentRun.outputs, result.outputs); !difference.empty())
    return {accepted, {"Gives other outputs on " + name, Outcome::Failed, difference + ". `compare` finds the node"}};
  if (areAllNan(result.outputs)) return {accepted, {agrees, Outcome::Skipped, "Both runtimes give only NaN"}};
  return {accepted, {agrees, Outcome::Passed, "As on ONNX Runtime"}};
}

}  // namespace onnxscope
