#include "app/services/fix.h"

#include <algorithm>

#include "app/services/output_checks.h"
#include "app/services/plan_edits.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/silent/silent.h"
#include "core/shapes/infer.h"
#include "core/tensor/difference.h"

namespace onnxscope {
namespace {

// Each takes an analysis of the whole model. Faults that come in large numbers have one repair for all.
constexpr size_t mostAttempts = 256;

// Whether wrong outputs for these feeds would show that the guess is wrong.
bool isTestedByFeeds(const Diagnostic& found, const Fix& fix) {
  // That the values of one feed fit a narrower type says nothing of the next.
  const bool mayNarrow = found.code == codes::mixedTypes || found.code == codes::unsupportedOperator ||
                         found.code == codes::refusedByTarget;
  return (found.severity == Severity::Error || isSilentFault(found)) && fix.untestedAxes.empty() && !mayNarrow;
}

const char* whyItShowsNothing(const Datum& output) {
  if (differenceBetween(output, output).nanInBoth > 0) return "holds NaN";
  if (!output.isTensor()) return nullptr;
  if (output.tensor.count() == 0) return "is empty";
  if (output.tensor.type() == ElementType::String) return nullptr;
  for (int64_t i = 0; i < output.tensor.count(); ++i)
    if (output.tensor.number(i) != 0) return nullptr;
  return "is all zeros";
}

void checkExpected(const Analysis& analysis, const NamedData& expected) {
  const Model& model = *analysis.model;
  for (const ValueId id : model.mainGraph().outputs) {
    if (!expected.contains(model.value(id).name))
      refuse("The expected outputs lack {}, and a repair is confirmed only by all of them", model.value(id).name);
    const Datum& output = expected.at(model.value(id).name);
    if (const char* flaw = whyItShowsNothing(output))
      refuse("The expected output {} {}, so a wrong repair could give it too: use other feeds", model.value(id).name,
             flaw);
  }
  for (const ValueId id : model.feedInputs()) {
    const Value& input = model.value(id);
    if (!analysis.plan.given.contains(input.name) && input.declared.kind != ValueKind::Optional)
      refuse("The expected outputs need the feeds that they were computed from, but {} is not fed", input.name);
  }
}

class Fixer {
 public:
  Fixer(Worker& worker, AnalysisPtr analysis, const ProviderConfig& config, const FixOptions& options,
        const Progress& progress)
      : worker_(worker), analysis_(std::move(analysis)), config_(config), options_(options), progress_(progress) {}

  FixOutcome run() {
    if (!options_.expected.empty()) checkExpected(*analysis_, options_.expected);
    const ModelPtr original = analysis_->model;
    outcome_.found = diagnose();
    outcome_.remaining = outcome_.found;
    if (!analysis_->diagnostics.empty() && !analysis_->diagnostics.front().runtimeMessage.empty())
      pasted_ = analysis_->diagnostics.front();
    while (applyOne(outcome_.remaining)) {
      // What the analysis finds by itself needs no run in between.
      while (applyOne(analysis_->diagnostics)) continue;
      outcome_.remaining = diagnose();
    }
    outcome_.model = analysis_->model;
    listUnrepaired();
    if (!hasError(outcome_.remaining)) proveFrom(original);
    return outcome_;
  }

 private:
  using Attempt = std::tuple<std::string, NodeId, ValueId>;

  static Attempt attemptOf(const Diagnostic& found, const Fix& fix) {
    return {fix.edit.title, found.node, found.value};
  }

  static ptrdiff_t errorsIn(const Analysis& analysis) {
    return std::ranges::count(analysis.diagnostics, Severity::Error, &Diagnostic::severity);
  }

  Diagnostics diagnose() {
    DiagnosedRunPtr run = orThrow(runAndDiagnose(worker_, analysis_, config_, {}, progress_));
    if (options_.checksOptimizer && !hasError(run->diagnostics)) run = orThrow(checkOutputs(worker_, run, progress_));
    Diagnostics found = run->diagnostics;
    if (pasted_ && (!pasted_->node || analysis_->model->contains(pasted_->node))) {
      std::erase_if(
          found, [&](const Diagnostic& other) { return other.code == pasted_->code && other.node == pasted_->node; });
      found.insert(found.begin(), *pasted_);
    }
    return found;
  }

  // Plainer operators may no longer show that two axes of one name belong together.
  bool followsFromRewrite(const Diagnostic& found) const {
    return found.code == codes::sharedSymbol && found.severity != Severity::Error &&
           std::ranges::count(outcome_.applied, codes::refusedByTarget, &AppliedFix::code) > 0 &&
           std::ranges::count(outcome_.found, found.code, &Diagnostic::code) == 0;
  }

  bool isAllowed(const Diagnostic& found, const Fix& fix) const {
    return fix.isCertain() || options_.guess || (!options_.expected.empty() && isTestedByFeeds(found, fix));
  }

  // A copy of the diagnostics, since the analysis that holds them is replaced. False if none has a repair left to try.
  bool applyOne(Diagnostics diagnostics) {
    for (const Diagnostic& found : diagnostics) {
      if (found.severity == Severity::Note && found.code != codes::cpuFallback) continue;
      if (followsFromRewrite(found)) continue;
      for (const Fix& fix : found.fixes) {
        if (!isAllowed(found, fix) || tried_.size() == mostAttempts || tried_.contains(attemptOf(found, fix))) continue;
        const Result<> applied = apply(found, fix);
        tried_[attemptOf(found, fix)] = applied ? "the fault is still there" : applied.error().message;
        if (applied) return true;
      }
    }
    return false;
  }

  Result<> apply(const Diagnostic& found, const Fix& fix) {
    progress_.report(fix.edit.title);
    const auto edited = fix.edit.apply(analysis_->model, progress_);
    if (!edited && edited.error().cancelled) throw edited.error();
    if (!edited) return fail(edited.error());
    // A repair may have made an input or an axis constant.
    const ShapesPtr shapes = orThrow(inferShapes(**edited, {}, progress_));
    FeedPlan plan = analysis_->plan;
    if (found.code == codes::refusedByTarget)
      plan = withSameLengths(std::move(plan), *analysis_->model, *analysis_->symbolic, **edited, *shapes);
    plan = restrictedTo(std::move(plan), **edited, *shapes);
    const AnalysisPtr next = orThrow(analyse(*edited, plan, analysis_->runtime, shapes, progress_, analysis_->loader));
    // Repairing an error may uncover the next one, but repairing a warning must not make one.
    if (found.severity != Severity::Error && errorsIn(*next) > errorsIn(*analysis_)) return fail("it causes an error");
    if (!fix.isCertain() && isTestedByFeeds(found, fix)) testedGuesses_.push_back(outcome_.applied.size());
    outcome_.applied.push_back({found.code, fix});
    outcome_.applied.back().fix.edit = {};  // It may hold whole models.
    outcome_.applied.back().fix.edit.title = fix.edit.title;
    analysis_ = next;
    if (pasted_ && pasted_->code == found.code) pasted_.reset();
    return {};
  }

  std::string whyUnrepaired(const Diagnostic& found) const {
    if (found.fixes.empty())
      return found.code == codes::refusedByTarget ? "no rewrite was found that is accepted" : "no repair is known";
    if (followsFromRewrite(found)) return "the operators that were rewritten needed those axes to be equal";
    for (const Fix& fix : found.fixes) {
      if (const auto tried = tried_.find(attemptOf(found, fix)); tried != tried_.end())
        return fmt::format("\"{}\" was tried: {}", fix.edit.title, tried->second);
    }
    const Fix& fix = found.fixes.front();
    if (isAllowed(found, fix)) return fmt::format("fix stops after {} repairs", mostAttempts);
    if (options_.expected.empty()) return "its repair is a guess, which --guess would apply";
    return fmt::format("its repair is a guess that --guess would apply, and that these feeds cannot confirm{}",
                       fix.untestedAxes.empty() ? "" : ": they need another size of " + listed(fix.untestedAxes));
  }

  void listUnrepaired() {
    std::set<std::pair<std::string, std::string>> seen;
    for (const Diagnostic& found : outcome_.remaining) {
      if (found.severity == Severity::Note) continue;
      // Of many faults of one kind, only the first few get a repair at a time.
      const auto sameKind = [&](const Unrepaired& earlier) { return earlier.code == found.code; };
      if (found.fixes.empty() && std::ranges::any_of(outcome_.unrepaired, sameKind)) continue;
      const std::string reason = whyUnrepaired(found);
      if (seen.emplace(found.code, reason).second) outcome_.unrepaired.push_back({found.code, found.severity, reason});
    }
  }

  void proveFrom(const ModelPtr& original) {
    const ProofRequest request{.original = original,
                               .edited = outcome_.model,
                               .plan = analysis_->plan,
                               .config = config_,
                               .expected = options_.expected,
                               .samples = options_.samples};
    outcome_.proof = orThrow(prove(worker_, request, progress_));
    if (options_.expected.empty() || !outcome_.proof->holds()) return;
    for (const size_t index : testedGuesses_) outcome_.applied[index].isConfirmed = true;
  }

  Worker& worker_;
  AnalysisPtr analysis_;
  const ProviderConfig& config_;
  const FixOptions& options_;
  const Progress& progress_;
  std::map<Attempt, std::string> tried_;  // With what to say if the diagnostic remains.
  std::vector<size_t> testedGuesses_;     // Indices of applied repairs.
  std::optional<Diagnostic> pasted_;      // No run here finds it again, so it stays until it is repaired.
  FixOutcome outcome_;
};

}  // namespace

Result<FixOutcome> fixModel(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                            const FixOptions& options, const Progress& progress) {
  return guarded([&] { return Fixer(worker, analysis, config, options, progress).run(); });
}

}  // namespace onnxscope
