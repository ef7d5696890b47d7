#include "app/window/stepping/step_session.h"

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"

namespace onnxscope {
namespace {

const QString stepping = "Stepping";
const QString explaining = "Explaining the failure";

}  // namespace

StepSession::StepSession(Document& document, QObject* parent) : QObject(parent), document_(document) {
  for (const auto signal :
       {&Document::stopped, &Document::modelChanged, &Document::feedsChanged, &Document::providerChanged}) {
    connect(&document, signal, this, &StepSession::end);
  }
  connect(&document, &Document::runChanged, this, [this] {
    if (document_.lastRun()) end();
  });
}

bool StepSession::hasBreakpoints() const {
  return breakOnNonFinite || breakOnShapes || !document_.breakpoints().empty();
}

void StepSession::go(std::function<StepCommand()> command) {
  waiting_ = std::move(command);
  active_ = true;
  if (run_) return startWaiting();
  document_.whenAnalysed(this, [this](const AnalysisPtr& analysis) {
    if (!active_ || run_) return;
    run_ = std::make_shared<SteppedRun>(document_.worker(), analysis, document_.providerConfig());
    startWaiting();
  });
  emit changed();
}

void StepSession::end() {
  if (!std::exchange(active_, false)) return;
  run_.reset();
  pause_.reset();
  waiting_ = {};
  document_.jobs().cancel(stepping);
  document_.jobs().cancel(explaining);
  emit changed();
}

void StepSession::startWaiting() {
  if (!waiting_ || document_.jobs().isRunning(stepping)) return;
  StepCommand command = std::exchange(waiting_, {})();
  command.breakpoints.insert(document_.breakpoints().begin(), document_.breakpoints().end());
  command.breakOnNonFinite = breakOnNonFinite;
  document_.jobs().start<Pause>(
      stepping, this,
      [run = run_, command, onShapes = breakOnShapes](const Progress& progress) {
        return run->advance(command, onShapes, progress);
      },
      [this](Result<Pause> pause) { arrive(std::move(pause)); });
}

void StepSession::arrive(Result<Pause> pause) {
  if (!pause) {
    if (!pause_) end();
    waiting_ = {};
    return emit document_.failed(qs(pause.error().message));
  }
  const bool hadFailed = pause_ && pause_->state.failure;
  pause_ = *std::move(pause);
  emit changed();
  emit paused();
  if (pause_->state.failure && !hadFailed) explainFailure();
  startWaiting();
}

void StepSession::explainFailure() {
  // The diagnosis steps again, and what killed the process need not happen twice.
  const RunFailure& failure = *pause_->state.failure;
  if (failure.stage == RunFailure::Stage::Crash) return emit document_.failed(qs(failure.message));
  document_.jobs().start<DiagnosedRunPtr>(
      explaining, this,
      [worker = document_.worker(), analysis = run_->analysis(), config = document_.providerConfig()](
          const Progress& progress) { return stepAndDiagnose(*worker, analysis, config, {}, progress); },
      [this](const Result<DiagnosedRunPtr>& run) {
        if (!run) return emit document_.failed(qs(run.error().message));
        document_.showDiagnostics((*run)->analysis, (*run)->diagnostics);
      });
}

}  // namespace onnxscope

#include "moc_step_session.cpp"
