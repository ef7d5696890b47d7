#include <algorithm>

#include "core/base/text.h"
#include "core/feeds/feed_files.h"
#include "core/model/editor.h"
#include "core/shapes/stored.h"
#include "core/tensor/difference.h"
#include "core/tensor/statistics.h"
#include "providers/debug/proof/accepted_feeds.h"

namespace onnxscope {
namespace {

using Outcome = ProofStep::Outcome;

// Feeds on which the original has no error, and what it makes of them.
struct Baseline {
  NamedData feeds;
  NamedData outputs;
};

// The original, which also returns the inner tensors that an edit by hand turned into inputs or outputs.
ModelPtr referenceModel(const Trial& trial) {
  ModelEditor editor(trial.request.original);
  bool exposed = false;
  for (const auto ports : {trial.edited().feedInputs(), std::span<const ValueId>(trial.edited().mainGraph().outputs)}) {
    for (const ValueId port : ports) {
      const ValueId inner = trial.originalOf(port);
      if (!inner || trial.original().isGraphInput(inner) || trial.original().isGraphOutput(inner)) continue;
      editor.mainGraph().outputs.push_back(inner);
      editor.value(inner).declared = toDeclared(trial.originalShapes->of(inner), *trial.originalShapes);
      exposed = true;
    }
  }
  return exposed ? editor.finish() : trial.request.original;
}

// The original overflowed where the edited model, computing in a wider type, does not.
bool overflowsOnlyIn(const Datum& original, const Datum& edited) {
  return original.isTensor() && edited.isTensor() && !allFinite(original.tensor) && allFinite(edited.tensor);
}

class Comparison {
 public:
  Comparison(const Trial& trial, ProviderConfig config, RuntimeTraits traits)
      : trial_(trial), config_(std::move(config)), traits_(std::move(traits)), reference_(referenceModel(trial)) {}

  // Compares on the current feeds and on one other set, where the original has no error on them.
  Result<ProofStep> run() {
    if (auto tried = attempt(currentPlanForOriginal(trial_)); !tried) return fail(tried.error());
    const size_t wanted = agreed_.size() + 1;
    for (const FeedPlan& plan : otherPlansForOriginal(trial_, agreed_.empty())) {
      if (verdict_ || refused_ || agreed_.size() == wanted) break;
      if (auto tried = attempt(plan); !tried) return fail(tried.error());
    }
    if (verdict_) return *verdict_;
    if (agreed_.empty()) return step(Outcome::Skipped, "No input was found on which the original has no error");
    const std::string where = config_ == trial_.request.config ? "" : " on " + traits_.name;
    const std::string closeness = closeness_.worstRelative == 0 ? "Identical" : "Equal within " + gapText();
    return step(Outcome::Passed, fmt::format("{}{}, for {}", closeness, where, joined(agreed_, "; and for ")));
  }

  bool comparedNothing() const { return agreed_.empty() && !verdict_; }

 private:
  static ProofStep step(Outcome outcome, std::string detail) {
    const bool differs = outcome == Outcome::Differs || outcome == Outcome::Failed;
    return {differs ? "Its outputs differ from the original's" : "Gives the original's outputs", outcome,
            std::move(detail)};
  }

  std::string gapText() const { return fmt::format("{:.2g}", closeness_.worstAbsolute); }

  void disagree(std::string detail) {
    verdict_ = step(trial_.request.editedByHand ? Outcome::Differs : Outcome::Failed, std::move(detail));
  }

  // The analysis finds the errors that do not stop a run, such as a stale shape folded into values.
  Result<std::optional<Baseline>> baselineOf(const FeedPlan& plan) {
    const Progress quiet{.isCancelled = trial_.progress.isCancelled};
    const auto analysis = analyse(trial_.request.original, plan, traits_, trial_.originalShapes, quiet);
    if (!analysis) return fail(analysis.error());
    if (hasError((*analysis)->diagnostics)) return std::nullopt;
    auto feeds = makeFeeds(trial_.original(), *trial_.originalShapes, plan);
    if (!feeds) return std::nullopt;
    auto result = trial_.run(reference_, feeds->data, config_);
    if (!result) return fail(result.error());
    refused_ = result->failure && result->failure->stage == RunFailure::Stage::Load;
    if (result->failure || firstWithNan(result->outputs)) return std::nullopt;
    return Baseline{std::move(feeds->data), std::move(result->outputs)};
  }

  NamedData editedFeeds(const Baseline& baseline) const {
    NamedData feeds = trial_.currentFeeds.data;
    for (const ValueId id : trial_.edited().feedInputs()) {
      const ValueId former = trial_.originalOf(id);
      if (!former) continue;
      for (const NamedData* source : {&baseline.outputs, &baseline.feeds}) {
        const auto found = source->find(trial_.original().value(former).name);
        if (found != source->end()) feeds[trial_.edited().value(id).name] = found->second;
      }
    }
    return castFeeds(trial_.edited(), feeds).value_or(feeds);
  }

  Result<> attempt(const FeedPlan& plan) {
    const auto baseline = baselineOf(plan);
    if (!baseline) return fail(baseline.error());
    if (!*baseline) return {};
    const NamedData feeds = editedFeeds(**baseline);
    const bool hasRun = config_ == trial_.request.config && feeds == trial_.currentFeeds.data;
    const auto result = hasRun ? trial_.currentRun : trial_.run(trial_.request.edited, feeds, config_);
    if (!result) return fail(result.error());
    const std::string sizes = feedSizesText(feeds);
    if (result->failure) {
      disagree(
          fmt::format("The original runs for {}, but this {}", sizes, failureText(trial_.edited(), *result->failure)));
      return {};
    }
    const auto differences = differencesOf((*baseline)->outputs, result->outputs);
    if (!differences) return {};
    if (differences->empty()) {
      if (std::ranges::find(agreed_, sizes) == agreed_.end())
        agreed_.push_back(sizes);
      else
        agreed_.emplace_back("other values");
      return {};
    }
    disagree(fmt::format("{}; for {}", listed(*differences, "and", 3), sizes));
    return excuseIfUnrepeatable(**baseline);
  }

  // Nothing when the outputs cannot be compared.
  std::optional<std::vector<std::string>> differencesOf(const NamedData& expected, const NamedData& actual) {
    const double tolerance = trial_.tolerance();
    std::vector<std::string> differences;
    size_t compared = 0;
    for (const ValueId id : trial_.edited().mainGraph().outputs) {
      const std::string& name = trial_.edited().value(id).name;
      const ValueId former = trial_.originalOf(id);
      const auto was = former ? expected.find(trial_.original().value(former).name) : expected.end();
      const auto is = actual.find(name);
      if (was == expected.end() || is == actual.end()) continue;
      if (overflowsOnlyIn(was->second, is->second) && !trial_.request.editedByHand) return std::nullopt;
      const Difference difference = differenceBetween(was->second, is->second, tolerance);
      if (!difference.agrees()) differences.push_back(name + ": " + difference.text());
      if (difference.worstAbsolute > closeness_.worstAbsolute) closeness_ = difference;
      ++compared;
    }
    if (compared == 0 || (compared < expected.size() && !trial_.request.editedByHand)) {
      differences.emplace_back("Outputs of the original are missing");
    }
    return differences;
  }

  Result<> excuseIfUnrepeatable(const Baseline& baseline) {
    const auto again = trial_.run(reference_, baseline.feeds, config_);
    if (!again) return fail(again.error());
    for (const auto& [name, datum] : again->outputs) {
      const auto first = baseline.outputs.find(name);
      if (first == baseline.outputs.end() || differenceBetween(first->second, datum).agrees()) continue;
      verdict_ = step(Outcome::Skipped, fmt::format("The original's own output {} changes from run to run", name));
    }
    return {};
  }

  const Trial& trial_;
  ProviderConfig config_;
  RuntimeTraits traits_;
  ModelPtr reference_;
  std::vector<std::string> agreed_;
  Difference closeness_;
  std::optional<ProofStep> verdict_;
  bool refused_ = false;
};

}  // namespace

Result<ProofStep> proveSameOutputs(const Trial& trial) {
  const Progress quiet{.isCancelled = trial.progress.isCancelled};
  // An original that the chosen provider refuses, for its version or an unknown rank, may run on another.
  std::vector<ProviderConfig> configs{trial.request.config};
  for (const char* other : {"onnxruntime", "eigen"}) {
    if (trial.request.config.provider != other) configs.push_back({.provider = other});
  }
  Result<ProofStep> step = fail("The provider is not available");
  for (const ProviderConfig& config : configs) {
    const auto info = trial.worker.describe(config, quiet);
    if (trial.progress.cancelled()) return cancelled();
    if (!info || !info->unavailable.empty()) continue;
    Comparison comparison(trial, config, info->traits);
    auto result = comparison.run();
    // What is promised holds for the chosen provider, so another one can only confirm.
    if (config == configs.front() || (result && result->outcome == Outcome::Passed)) step = std::move(result);
    if (!step || !comparison.comparedNothing()) break;
  }
  return trial.progress.cancelled() ? cancelled() : step;
}

}  // namespace onnxscope
