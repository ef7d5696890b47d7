#include "app/document/runner.h"

#include "app/document/job_list.h"
#include "app/services/output_checks.h"
#include "app/style/text.h"
#include "core/diagnose/examination.h"

namespace onnxscope {
namespace {

const QString running = "Running";
const QString checkingOutputs = "Checking the outputs";

struct ShownRun {
  DiagnosedRunPtr run;
  AnalysisPtr analysis;
};

// A run's diagnostics quote the sizes of its inputs, even if all of those were chosen for the user.
Result<ShownRun> withQuotedSizes(const DiagnosedRunPtr& run, const Progress& progress) {
  if (run->analysis->concrete || !hasError(run->diagnostics)) return ShownRun{run, run->analysis};
  return reanalyseAt(*run->analysis, {}, progress).map([&](const AnalysisPtr& sized) { return ShownRun{run, sized}; });
}

}  // namespace

void Runner::start(const AnalysisPtr& analysis, const ProviderConfig& config, RunOptions options) {
  jobs_.cancel(checkingOutputs);
  const auto run = [worker = worker_, analysis, config, options](const Progress& progress) {
    return runAndDiagnose(*worker, analysis, config, options, progress).and_then([&](const DiagnosedRunPtr& done) {
      return withQuotedSizes(done, progress);
    });
  };
  jobs_.start<ShownRun>(running, this, run, [this](const Result<ShownRun>& shown) {
    if (!shown) return emit failed(qs(shown.error().message));
    last_ = shown->run;
    emit ran(shown->analysis);
    startChecks();
  });
}

void Runner::forget() {
  jobs_.cancel(running);
  jobs_.cancel(checkingOutputs);
  last_ = nullptr;
}

bool Runner::isRunning() const { return jobs_.isRunning(running); }

// In a process of its own, so that it neither holds up a step nor unloads the model that the next run needs. A model
// that is too large to be loaded twice shares the one process.
void Runner::startChecks() {
  if (!last_ || !needsOutputChecks(*last_)) return;
  const auto check = [shared = worker_, run = last_](const Progress& progress) {
    Worker own;
    return checkOutputs(canBeLoadedTwice(*run->analysis->model) ? own : *shared, run, progress);
  };
  jobs_.start<DiagnosedRunPtr>(checkingOutputs, this, check, std::bind_front(&Runner::finishChecks, this));
}

void Runner::finishChecks(const Result<DiagnosedRunPtr>& result) {
  if (!result) return;
  const size_t known = last_->diagnostics.size();
  last_ = *result;
  const auto& check = last_->optimizerCheck;
  const bool blamesOptimizer = check && check->outcome == OptimizerCheck::Outcome::Fault;
  if (last_->diagnostics.size() != known || blamesOptimizer) emit foundHiddenFault();
  emit checked();
}

}  // namespace onnxscope

#include "moc_runner.cpp"
