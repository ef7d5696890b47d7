#include "app/services/fix.h"

#include <algorithm>

#include "core/base/guarded.h"

namespace onnxscope {
namespace {

constexpr size_t mostAttempts = 256;

class Fixer {
 public:
  Fixer(Worker& worker, AnalysisPtr analysis, const ProviderConfig& config, bool guess, const Progress& progress)
      : worker_(worker), analysis_(std::move(analysis)), config_(config), guess_(guess), progress_(progress) {}

  FixOutcome run() {
    const ModelPtr original = analysis_->model;
    outcome_.found = outcome_.remaining = diagnose();
    while (applyOne(outcome_.remaining)) {
      // What the analysis finds by itself needs no run in between.
      while (applyOne(analysis_->diagnostics)) continue;
      outcome_.remaining = diagnose();
    }
    outcome_.model = analysis_->model;
    if (!hasError(outcome_.remaining))
      outcome_.proof = orThrow(prove(worker_, {original, outcome_.model, analysis_->plan, config_}, progress_));
    return outcome_;
  }

 private:
  Diagnostics diagnose() { return orThrow(runAndDiagnose(worker_, analysis_, config_, {}, progress_))->diagnostics; }

  // A copy of the diagnostics, since the analysis that holds them is replaced. False if none has a repair left to try.
  bool applyOne(Diagnostics diagnostics) {
    for (const Diagnostic& found : diagnostics) {
      if (found.severity == Severity::Note) continue;
      for (const Fix& fix : found.fixes) {
        if (fix.confidence == Fix::Confidence::Guess && !guess_) continue;
        if (tried_.size() == mostAttempts || !tried_.emplace(fix.edit.title, found.node, found.value).second) continue;
        if (apply(found, fix)) return true;
      }
    }
    return false;
  }

  bool apply(const Diagnostic& found, const Fix& fix) {
    progress_.report(fix.edit.title);
    const auto edited = fix.edit.apply(analysis_->model);
    if (!edited) return false;
    const AnalysisPtr next = orThrow(analyse(*edited, analysis_->plan, analysis_->runtime, {}, progress_));
    // Mending an error may uncover the next one, but mending a warning must not make one.
    if (found.severity != Severity::Error && errorsIn(*next) > errorsIn(*analysis_)) return false;
    outcome_.applied.push_back({found.code, fix.edit.title, fix.confidence});
    analysis_ = next;
    return true;
  }

  static ptrdiff_t errorsIn(const Analysis& analysis) {
    return std::ranges::count(analysis.diagnostics, Severity::Error, &Diagnostic::severity);
  }

  Worker& worker_;
  AnalysisPtr analysis_;
  const ProviderConfig& config_;
  bool guess_;
  const Progress& progress_;
  std::set<std::tuple<std::string, NodeId, ValueId>> tried_;
  FixOutcome outcome_;
};

}  // namespace

Result<FixOutcome> fixModel(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config, bool guess,
                            const Progress& progress) {
  return guarded([&] { return Fixer(worker, analysis, config, guess, progress).run(); });
}

}  // namespace onnxscope
