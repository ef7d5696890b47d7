#include "app/services/blame.h"

#include "app/services/blame/passes.h"
#include "app/services/blame/untruths.h"
#include "app/services/common/experiment.h"
#include "app/services/common/minimize.h"
#include "app/services/common/nan.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

Passes operator+(Passes passes, const Passes& more) {
  passes.insert(passes.end(), more.begin(), more.end());
  return passes;
}

class Blamer {
 public:
  Blamer(Worker& worker, const BlameRequest& request, const Progress& progress)
      : request_(request), experiment_(worker, progress) {}

  Blame blame() {
    tolerance_ = request_.tolerance.value_or(0);
    if (!request_.tolerance && !request_.difference)
      tolerance_ = experiment_.tolerancesOf(*request_.model, request_.config).loosest();
    experiment_.report("Running with optimisation off");
    ReferenceRun reference = request_.reference
                                 ? *request_.reference
                                 : referenceRun(experiment_, request_.model, request_.feeds, request_.config);
    plain_ = std::move(reference.result);
    if (plain_.failure) return {Blame::Outcome::FailsAnyway, plain_.failure->message, true, plain_.failure->node};
    experiment_.report("Running with optimisation on");
    const RunResult optimized =
        request_.loadFailure ? RunResult{.failure = request_.loadFailure} : run(request_.config, true);
    Blame blame{.symptom = symptomOf(optimized), .optimizedModel = optimized.optimizedModel};
    blame.referenceSetting = reference.setting();
    blame.nanOutput = firstWithNan(plain_.outputs).value_or("");
    if (blame.symptom.empty()) return blame;
    blame.fails = optimized.failure.has_value();
    if (optimized.failure) blame.node = optimized.failure->node;

    findPasses(optimized, blame);
    if (!blame.passes.empty()) {
      blame.outcome = Blame::Outcome::Passes;
      blame.cured = without(blame.passes);
    } else {
      blame.outcome = Blame::Outcome::Level;
      blame.cured = highestRightLevel();
    }
    if (!request_.loadFailure) blame.untruths = misleadingClaims();
    return blame;
  }

 private:
  RunResult run(const ProviderConfig& config, bool listPasses = false) const {
    return experiment_.run(request_.model, request_.feeds, config, listPasses);
  }

  std::string symptomOf(const RunResult& result) const {
    if (result.failure) return result.failure->message;
    return request_.difference ? request_.difference(result.outputs)
                               : firstDifference(plain_.outputs, result.outputs, tolerance_);
  }

  ProviderConfig atLevel(Optimization level) const {
    ProviderConfig config = request_.config;
    config.optimization = level;
    return config;
  }

  ProviderConfig without(const Passes& passes) const {
    ProviderConfig config = request_.config;
    config.disabledPasses = config.disabledPasses + passes;
    return config;
  }

  bool cures(const Passes& passes) const {
    experiment_.report(passes.size() == 1 ? "Trying without " + passes.front() : "Trying without some passes");
    return !passes.empty() && symptomOf(run(without(passes))).empty();
  }

  void findPasses(const RunResult& optimized, Blame& blame) const {
    if (optimized.failure && optimized.failure->stage != RunFailure::Stage::Run) {
      // A pass that throws or crashes is not in the log, but its message may name it.
      for (const Passes& suspects : {passesNamedIn(optimized.failure->message), graphTransformers()}) {
        if (blame.passes.empty() && cures(suspects)) blame.passes = latestThatCure(suspects);
      }
      if (!blame.passes.empty()) return;
    }
    const Passes suspects = suspectsFrom(optimized.passes);
    if (request_.listsAlternatives) tryEachAlone(suspects, blame);
    if (blame.passes.empty() && !suspects.empty()) blame.passes = latestThatCure(suspects);
  }

  // Passes whose absence makes the run right; none if there are none. With some off, others may get their turn.
  Passes suspectsFrom(Passes active) const {
    Passes suspects;
    while (true) {
      const auto isSuspect = [&](const std::string& pass) { return std::ranges::count(suspects, pass) > 0; };
      // A rule that throws is not logged as having changed the graph.
      if (std::ranges::all_of(active, isSuspect)) active = rewriteRules();
      std::erase_if(active, isSuspect);
      if (active.empty()) return {};
      suspects = suspects + active;
      experiment_.report("Trying without the passes that changed the graph");
      const RunResult result = run(without(suspects), true);
      if (symptomOf(result).empty()) return suspects;
      active = result.passes;
    }
  }

  // The same cure, with single rules in place of the transformers that apply them.
  Passes withRules(const Passes& passes) const {
    Passes others = passes;
    if (std::erase_if(others, appliesRules) == 0 || !cures(others + rewriteRules())) return passes;
    return others + minimize(rewriteRules(), [&](const Passes& rules) { return cures(others + rules); });
  }

  // Of several passes that each cure it, the last to run is the one that does the harm.
  Passes latestThatCure(const Passes& suspects) const {
    return withRules(
        minimize(Passes(suspects.rbegin(), suspects.rend()), [&](const Passes& passes) { return cures(passes); }));
  }

  void tryEachAlone(const Passes& suspects, Blame& blame) const {
    for (auto pass = suspects.rbegin(); pass != suspects.rend(); ++pass) {
      if (!cures({*pass})) continue;
      const Passes cure = withRules({*pass});
      if (blame.passes.empty())
        blame.passes = cure;
      else if (cure.size() == 1)
        blame.alternatives.push_back(cure.front());
    }
  }

  ProviderConfig highestRightLevel() const {
    experiment_.report("Trying lower levels");
    const Optimization wrong = request_.config.optimization;
    for (const Optimization level : {Optimization::Extended, Optimization::Basic})
      if ((wrong == Optimization::Default || level < wrong) && symptomOf(run(atLevel(level))).empty())
        return atLevel(level);
    return atLevel(Optimization::None);
  }

  std::vector<std::string> misleadingClaims() const {
    experiment_.report("Checking the shapes that the model states");
    const auto stepper = experiment_.step(request_.model, request_.feeds, request_.config);
    Untruths untruths = findUntruths(request_.model, request_.feeds, stepper->state());
    if (untruths.sentences.empty()) return {};
    if (!symptomOf(experiment_.run(untruths.withoutThem, request_.feeds, request_.config)).empty()) return {};
    return std::move(untruths.sentences);
  }

  const BlameRequest& request_;
  Experiment experiment_;
  double tolerance_ = 0;
  RunResult plain_;
};

}  // namespace

Result<Blame> blameOptimizer(Worker& worker, const BlameRequest& request, const Progress& progress) {
  if (!capabilitiesOf(request.config).hasOptimizer)
    return fail("only ONNX Runtime's optimiser can be blamed, and the provider is {}", request.config.provider);
  if (request.config.optimization == Optimization::None)
    return fail("optimisation is off, so there is no pass to blame");
  return guarded([&] { return Blamer(worker, request, progress).blame(); });
}

}  // namespace onnxscope
