#include <algorithm>

#include "app/services/common/nan.h"
#include "app/services/proof/accepted_feeds.h"
#include "app/services/proof/silent_repairs.h"
#include "core/base/text.h"
#include "core/feeds/feed_files.h"
#include "core/feeds/input_type.h"
#include "core/model/editor.h"
#include "core/passes/repairs/zip_maps.h"
#include "core/shapes/stored.h"
#include "core/tensor/statistics.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

using Outcome = ProofStep::Outcome;

// Feeds on which the original has no error, and what it makes of them.
struct Baseline {
  NamedData feeds;
  NamedData outputs;
  AnalysisPtr analysis;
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
  // The scores that a removed ZipMap read are compared in place of its maps.
  const auto isRemovedZipMap = [&](ValueId output) {
    const NodeId zipMap = zipMapBehind(trial.original(), output);
    return zipMap && !trial.lineage.nodes.successor(zipMap);
  };
  if (std::erase_if(editor.mainGraph().outputs, isRemovedZipMap) > 0) exposed = true;
  return exposed ? editor.finish() : trial.request.original;
}

// The original overflowed where the edited model, computing in a wider type, does not.
bool overflowsOnlyIn(const Datum& original, const Datum& edited) {
  return original.isTensor() && edited.isTensor() && !allFinite(original.tensor) && allFinite(edited.tensor);
}

// Feeds follow their inputs through a rename. If one input now has the name of another, a caller's feeds do not.
bool exchangesInputNames(const Trial& trial) {
  return std::ranges::any_of(trial.edited().feedInputs(), [&](ValueId id) {
    const ValueId namesake = findInput(trial.original(), trial.edited().value(id).name);
    const ValueId former = trial.originalOf(id);
    return namesake && former && namesake != former && trial.original().isGraphInput(former);
  });
}

class OutputTest {
 public:
  OutputTest(const Trial& trial, ProviderConfig config, RuntimeTraits traits)
      : trial_(trial), config_(std::move(config)), traits_(std::move(traits)), reference_(referenceModel(trial)) {}

  // Compares on the current feeds and on one other set, where the original has no error on them.
  ProofStep run() {
    attempt(currentPlanForOriginal(trial_));
    const size_t wanted = agreed_.size() + 1;
    for (const FeedPlan& plan : otherPlansForOriginal(trial_, agreed_.empty())) {
      if (verdict_ || refused_ || agreed_.size() == wanted) break;
      attempt(plan);
    }
    if (verdict_) return *verdict_;
    if (agreed_.empty()) return step(Outcome::Skipped, "No input was found on which the original has no error");
    if (exchangesInputNames(trial_))
      return step(Outcome::Differs,
                  "Each name now feeds another input. With the arrays exchanged too, the outputs agree");
    const std::string where = config_ == trial_.request.config ? "" : " on " + traits_.name;
    const std::string closeness = closeness_.worstRelative == 0 ? "Identical" : "Equal within " + gapText();
    return step(Outcome::Passed, fmt::format("{}{}, for {}", closeness, where, joined(agreed_, "; and for ")));
  }

  bool comparedNothing() const { return agreed_.empty() && !verdict_; }

 private:
  static ProofStep step(Outcome outcome, std::string detail) {
    const bool differs = outcome == Outcome::Differs || outcome == Outcome::Failed;
    return {differs ? "Gives other outputs than the original" : "Gives the original's outputs", outcome,
            std::move(detail)};
  }

  std::string gapText() const { return fmt::format("{:.2g}", closeness_.worstAbsolute); }

  void disagree(std::string detail) {
    if (isTarget(config_)) detail += fmt::format(". Both ran on {}, which may be at fault itself", config_.spec());
    verdict_ = step(trial_.request.editedByHand ? Outcome::Differs : Outcome::Failed, std::move(detail));
  }

  // The analysis finds the errors that do not stop a run, such as a stale shape folded into values.
  std::optional<Baseline> baselineOf(const FeedPlan& plan) {
    const AnalysisPtr analysis =
        orThrow(analyse(trial_.request.original, plan, traits_, trial_.originalShapes, trial_.experiment.quiet()));
    if (hasError(analysis->diagnostics)) return std::nullopt;
    auto feeds = makeFeeds(trial_.original(), *trial_.originalShapes, plan);
    if (!feeds) return std::nullopt;
    RunResult result = trial_.experiment.run(reference_, feeds->data, config_);
    refused_ = result.failure && result.failure->stage == RunFailure::Stage::Load;
    if (result.failure || firstWithNan(result.outputs)) return std::nullopt;
    return Baseline{std::move(feeds->data), std::move(result.outputs), analysis};
  }

  NamedData editedFeeds(const Baseline& baseline) const {
    NamedData feeds = trial_.currentFeeds.data;
    for (const ValueId id : trial_.edited().mainGraph().inputs) {
      if (trial_.edited().hasDefault(id)) feeds.erase(trial_.edited().value(id).name);
      const ValueId former = trial_.originalOf(id);
      if (!former || trial_.edited().constant(id)) continue;
      for (const NamedData* source : {&baseline.outputs, &baseline.feeds}) {
        const auto found = source->find(trial_.original().value(former).name);
        if (found != source->end()) feeds[trial_.edited().value(id).name] = found->second;
      }
    }
    return castFeeds(trial_.edited(), feeds).value_or(feeds);
  }

  void attempt(const FeedPlan& plan) {
    const std::optional<Baseline> baseline = baselineOf(plan);
    if (!baseline) return;
    const NamedData feeds = editedFeeds(*baseline);
    const bool hasRun = config_ == trial_.request.config && feeds == trial_.currentFeeds.data;
    const RunResult result = hasRun ? trial_.currentRun : trial_.experiment.run(trial_.request.edited, feeds, config_);
    const std::string sizes = feedSizesText(feeds);
    if (result.failure) {
      return disagree(
          fmt::format("The original runs for {}, but this {}", sizes, failureText(trial_.edited(), *result.failure)));
    }
    const Difference closenessBefore = closeness_;
    const auto differences = differencesOf(baseline->outputs, result.outputs);
    if (!differences) return;
    if (differences->empty())
      return agreed_.push_back(std::ranges::count(agreed_, sizes) == 0 ? sizes : "other values");
    closeness_ = closenessBefore;
    if (agreesWithUnoptimized(*baseline, result.outputs))
      return agreed_.push_back(sizes + ", with optimisation off for the original");
    disagree(fmt::format("{}; for {}", listed(*differences, "and", 3), sizes));
    if (const std::string code = repairedSilentFault(trial_, baseline->analysis, config_); !code.empty()) {
      verdict_ = step(Outcome::Differs, fmt::format("That is what repairing {} is for. {}", code, verdict_->detail));
      return;
    }
    excuseIfUnrepeatable(*baseline);
  }

  // Nothing when the outputs cannot be compared.
  std::optional<std::vector<std::string>> differencesOf(const NamedData& expected, const NamedData& actual) {
    std::vector<std::string> differences;
    size_t compared = 0;
    for (const ValueId id : trial_.edited().mainGraph().outputs) {
      const std::string& name = trial_.edited().value(id).name;
      const ValueId former = trial_.originalOf(id);
      const auto was = former ? expected.find(trial_.original().value(former).name) : expected.end();
      const auto is = actual.find(name);
      if (was == expected.end() || is == actual.end()) continue;
      if (overflowsOnlyIn(was->second, is->second) && !trial_.request.editedByHand) return std::nullopt;
      const Difference difference = differenceBetween(was->second, is->second, trial_.tolerance(name));
      if (!difference.agrees()) differences.push_back(name + ": " + difference.text());
      if (difference.worstAbsolute > closeness_.worstAbsolute) closeness_ = difference;
      ++compared;
    }
    if (compared == 0 || (compared < expected.size() && !trial_.request.editedByHand)) {
      differences.emplace_back("Outputs of the original are missing");
    }
    return differences;
  }

  // It may be the original that the runtime's optimiser gets wrong.
  bool agreesWithUnoptimized(const Baseline& baseline, const NamedData& actual) {
    if (!capabilitiesOf(config_).hasOptimizer || config_.optimization == Optimization::None) return false;
    ProviderConfig plain = config_;
    plain.optimization = Optimization::None;
    const RunResult original = trial_.experiment.run(reference_, baseline.feeds, plain);
    const auto differences = original.failure ? std::nullopt : differencesOf(original.outputs, actual);
    return differences && differences->empty();
  }

  void excuseIfUnrepeatable(const Baseline& baseline) {
    const RunResult again = trial_.experiment.run(reference_, baseline.feeds, config_);
    for (const auto& [name, datum] : again.outputs) {
      const auto first = baseline.outputs.find(name);
      if (first == baseline.outputs.end() || differenceBetween(first->second, datum).agrees()) continue;
      verdict_ = step(Outcome::Skipped, fmt::format("The original's own output {} changes from run to run", name));
    }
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

ProofStep proveSameOutputs(const Trial& trial) {
  const auto testOn = [&](const ProviderConfig& config) {
    return OutputTest(trial, config, orThrow(trial.worker.describe(config, trial.experiment.quiet())).traits);
  };
  OutputTest chosen = testOn(trial.request.config);
  ProofStep step = chosen.run();
  if (!chosen.comparedNothing()) return step;
  // An original that the chosen provider refuses, for its version or an unknown rank, may run on another. What is
  // promised holds for the chosen one, so another can only confirm.
  for (const Capabilities& candidate : allCapabilities()) {
    const std::string provider(candidate.provider);
    if (!candidate.isReference || provider == trial.request.config.provider) continue;
    const auto other = Experiment::optional(guarded([&] { return testOn({.provider = provider}).run(); }));
    if (other && other->outcome == Outcome::Passed) return *other;
    if (other && other->outcome != Outcome::Skipped) break;
  }
  return step;
}

}  // namespace onnxscope
