#include "app/window/status_line.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include <algorithm>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/services/partitions.h"
#include "app/services/profile.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/model/model.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

QLabel* lineLabel() {
  QLabel* label = plainLabel({}, TextRole::Muted);
  label->setWordWrap(false);
  label->setMinimumWidth(1);
  label->setContentsMargins(8, 0, 8, 0);
  return label;
}

QString optimizerCheckText(const DiagnosedRun& run) {
  constexpr std::array texts{"; the optimiser does not change the outputs", "; the optimiser changes only the rounding",
                             ", but the optimiser changes the outputs", "; the optimiser could not be checked"};
  return run.optimizerCheck ? texts.at(static_cast<size_t>(run.optimizerCheck->outcome)) : "";
}

}  // namespace

StatusLine::StatusLine(Document& document, GraphView& graphView, QWidget* parent)
    : QStatusBar(parent),
      document_(document),
      graphView_(graphView),
      outcome_(lineLabel()),
      stage_(lineLabel()),
      bar_(new QProgressBar),
      work_(new QWidget) {
  setSizeGripEnabled(false);
  setFixedHeight(28);
  outcome_->setObjectName("outcome");
  bar_->setFixedWidth(120);
  bar_->setAccessibleName("Progress");
  auto* layout = new QHBoxLayout(work_);
  layout->setContentsMargins(0, 0, 6, 0);
  layout->addWidget(stage_);
  layout->addWidget(bar_);
  layout->addWidget(linkButton("Cancel", [this] {
    document_.stop();
    graphView_.cancelLayout();
  }));
  addWidget(outcome_, 1);
  addPermanentWidget(work_);
  work_->hide();

  // Quick work shows nothing, so that the bar does not flicker.
  showDelay_.setSingleShot(true);
  showDelay_.setInterval(250);
  connect(&showDelay_, &QTimer::timeout, work_, &QWidget::show);
  connect(&document.jobs(), &JobList::changed, this, &StatusLine::followWork);
  connect(&graphView, &GraphView::busyChanged, this, &StatusLine::followWork);
  connect(&document.jobs(), &JobList::progressed, this, [this](const QString& stage, double fraction) {
    stage_->setText(stage.left(100) + "…");
    bar_->setRange(0, fraction < 0 ? 0 : 100);
    bar_->setValue(qRound(fraction * 100));
  });
  for (const auto signal : {&Document::runChanged, &Document::runChecked, &Document::analysisChanged}) {
    connect(&document, signal, this, &StatusLine::showOutcome);
  }
}

void StatusLine::followWork() {
  if (!document_.jobs().isBusy()) {
    stage_->setText("Laying out…");
    bar_->setRange(0, 0);
  }
  if (document_.jobs().isBusy() || graphView_.isBusy()) {
    if (!showDelay_.isActive()) showDelay_.start();
    return;
  }
  showDelay_.stop();
  work_->hide();
}

void StatusLine::showOutcome() {
  const DiagnosedRunPtr run = document_.lastRun();
  if (!run) {
    outcome_->setToolTip({});
    setTextRole(outcome_, TextRole::Muted);
    return outcome_->setText(qs(counted(std::ssize(document_.model()->allNodes()), "node")));
  }
  const RuntimeTraits& traits = run->analysis->runtime;
  const QString device = !namesExecutionProvider(run->config) ? "" : ": " + qs(printable(run->config.device));
  const QString runtime = qs(traits.name + " " + traits.version).trimmed() + device;
  const QString generated = run->feeds.generated.empty() ? "" : " with generated inputs";
  const size_t onCpu = partitionsOf(*run->analysis, run->config, run->result).leftToCpu.size();
  const QString fellBack =
      onCpu == 0 ? "" : ", and left " + qs(counted(static_cast<int64_t>(onCpu), "node")) + " to the CPU";
  const bool hasErrors = hasError(run->diagnostics);
  const auto warnings = std::ranges::count(run->diagnostics, Severity::Warning, &Diagnostic::severity);
  const QString warned = warnings > 0 ? ", with " + qs(counted(warnings, "warning")) : "";
  setTextRole(outcome_, run->result.failure || hasErrors ? TextRole::Failure
                        : warnings > 0                   ? TextRole::Warning
                                                         : TextRole::Success);
  const bool isRefused = hasErrors && run->diagnostics.front().code == codes::refusedByTarget;
  const QString done = run->result.isOnlyBuilt
                           ? "Built by " + runtime
                           : "Ran on " + runtime + " in " + qs(durationText(run->result.runSeconds));
  outcome_->setText(run->result.failure ? (isRefused ? "Refused by " : "Failed on ") + runtime + generated
                                        : done + generated + fellBack +
                                              (hasErrors ? ", but has an error" : warned + optimizerCheckText(*run)));
  outcome_->setToolTip(run->optimizerCheck ? plainToolTip(qs(run->optimizerCheck->summary)) : QString());
}

}  // namespace onnxscope
