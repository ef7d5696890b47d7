#include "app/services/sample_runs.h"

#include <algorithm>

#include "app/services/common/accuracy_meter.h"
#include "app/services/common/nan.h"
#include "app/services/proof/trial.h"
#include "app/services/timing.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

bool isBadRun(const SampleRun& run) { return run.outcome != SampleRun::Outcome::Ran; }

ProofStep proveSamplesRun(const Samples& samples, const SampleRuns& result) {
  const std::string all = counted(static_cast<int64_t>(samples.size()), "sample");
  const std::optional<size_t> bad = result.firstBad();
  if (!bad) return {"Runs on all " + all, ProofStep::Outcome::Passed};
  return {"Does not run on all " + all, ProofStep::Outcome::Failed, result.runs[*bad].problem};
}

// Only those on which the original runs can be compared.
ProofStep proveSamplesAgree(Worker& worker, const ProofRequest& request, const Progress& progress) {
  using Outcome = ProofStep::Outcome;
  const std::string title = "Gives the original's outputs on the samples";
  const SampleRuns before = orThrow(runSamples(worker, request.original, request.samples, request.config, progress));
  std::vector<size_t> usable;
  for (size_t index = 0; index < before.runs.size(); ++index) {
    if (!isBadRun(before.runs[index])) usable.push_back(index);
  }
  if (usable.empty()) return {title, Outcome::Skipped, "The original runs on none of them"};

  const Experiment experiment(worker, progress);
  const Tolerances ofEdited = experiment.tolerancesOf(*request.edited, request.config);
  const double ofOriginal = experiment.tolerancesOf(*request.original, request.config).loosest();
  const Lineage lineage = lineageBetween(*request.original, *request.edited).value_or(Lineage());
  AccuracyMeter meter(experiment, request.samples.subset(usable), request.edited, {request.original, request.config},
                      Ports(*request.edited, *request.original, lineage, true));
  std::string difference;
  const auto visit = [&](size_t sample, const NamedData& expected, const NamedData& actual) {
    if (!difference.empty()) return;
    difference = firstDifference(expected, actual, std::max(ofEdited.loosest(), ofOriginal));
    if (!difference.empty()) difference += "; for " + meter.samples().name(sample);
  };
  const Measurement measurement = meter.measure({request.edited, request.config}, "Comparing on the samples", visit);
  if (measurement.failure) return {title, Outcome::Skipped, measurement.failure->message};
  if (measurement.accuracy.empty()) return {title, Outcome::Skipped, "No output of numbers is in both"};
  if (difference.empty()) {
    return {
        title, Outcome::Passed,
        fmt::format("For {} of {}", usable.size(), counted(static_cast<int64_t>(request.samples.size()), "sample"))};
  }
  return {"Gives other outputs than the original on the samples",
          request.editedByHand ? Outcome::Differs : Outcome::Failed, difference};
}

}  // namespace

std::optional<size_t> SampleRuns::firstBad() const {
  const auto bad = std::ranges::find_if(runs, isBadRun);
  return bad == runs.end() ? std::nullopt : std::optional<size_t>(bad - runs.begin());
}

std::string SampleRuns::summary() const {
  const std::string all = counted(std::ssize(runs), "sample");
  if (const auto bad = std::ranges::count_if(runs, isBadRun); bad > 0)
    return fmt::format("{} of {} {} a problem", bad, all, bad == 1 ? "has" : "have");
  if (wereOnlyBuilt) return "Built the model for " + all;
  std::vector<double> seconds;
  for (const SampleRun& run : runs) seconds.push_back(run.seconds);
  return fmt::format("Ran {}, in a median of {:.1f} ms", all, seconds.empty() ? 0 : 1000 * timingOf(seconds).median);
}

Result<SampleRuns> runSamples(Worker& worker, const ModelPtr& model, const Samples& samples,
                              const ProviderConfig& config, const Progress& progress) {
  using enum SampleRun::Outcome;
  return guarded([&] {
    const Experiment experiment(worker, progress);
    SampleRuns result{.wereOnlyBuilt = isTarget(config) && orThrow(worker.describe(config, progress)).onlyBuilds};
    const RunOptions options{.seedRandomOperators = true, .loadOnly = result.wereOnlyBuilt};
    for (size_t index = 0; index < samples.size(); ++index) {
      const std::string& name = samples.name(index);
      experiment.report("Running the samples", static_cast<double>(index) / static_cast<double>(samples.size()));
      const Result<NamedData> feeds = samples.read(*model, index);
      if (!feeds) {
        result.runs.push_back({DoesNotFit, feeds.error().message});
        continue;
      }
      const RunResult run = orThrow(worker.run(model, *feeds, config, options, experiment.quiet()));
      if (run.failure) {
        result.runs.push_back({Fails, fmt::format("{} {}", name, failureText(*model, *run.failure))});
        if (run.failure->stage == RunFailure::Stage::Load) break;
      } else if (const auto output = firstWithNan(run.outputs)) {
        result.runs.push_back({GivesNan, fmt::format("{} gives NaN in {}", name, *output), run.runSeconds});
      } else {
        result.runs.push_back({.seconds = run.runSeconds});
      }
    }
    return result;
  });
}

Result<std::vector<ProofStep>> proveOnSamples(Worker& worker, const ProofRequest& request, const Progress& progress) {
  return guarded([&]() -> std::vector<ProofStep> {
    if (request.samples.empty()) return {};
    const SampleRuns runs = orThrow(runSamples(worker, request.edited, request.samples, request.config, progress));
    const ProofStep first = proveSamplesRun(request.samples, runs);
    if (runs.firstBad() || request.edited == request.original) return {first};
    return {first, proveSamplesAgree(worker, request, progress)};
  });
}

}  // namespace onnxscope
