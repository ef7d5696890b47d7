#include "app/panels/investigation/job_panel.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QVBoxLayout>

#include "app/style/controls.h"
#include "app/style/text.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

enum Page { Idle, Busy, Done };

constexpr int barSteps = 1000;

QWidget* centred(QLabel* text, std::initializer_list<QWidget*> below) {
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  text->setAlignment(Qt::AlignCenter);
  layout->addStretch();
  layout->addWidget(text);
  for (QWidget* widget : below) layout->addWidget(widget, 0, Qt::AlignHCenter);
  layout->addStretch();
  return page;
}

QString sentence(QString text) {
  if (!text.isEmpty()) text[0] = text[0].toUpper();
  return text.endsWith('.') ? text : text + '.';
}

}  // namespace

JobPanel::JobPanel(Document& document, QString job, QString invitation, const QString& button,
                   std::function<void()> begin)
    : document_(document),
      job_(std::move(job)),
      invitation_(std::move(invitation)),
      message_(plainLabel(invitation_, TextRole::Muted)),
      stage_(plainLabel({})),
      bar_(new QProgressBar) {
  paintAsSurface(this);
  setAccessibleName(job_);
  bar_->setAccessibleName("Progress");
  bar_->setTextVisible(false);
  bar_->setFixedWidth(320);
  auto* cancel = new QPushButton("Cancel");
  connect(cancel, &QPushButton::clicked, this, [this] { document_.jobs().cancel(job_); });
  insertWidget(Idle, centred(message_, {linkButton(button, std::move(begin))}));
  insertWidget(Busy, centred(stage_, {bar_, cancel}));

  connect(&document.jobs(), &JobList::changed, this, &JobPanel::choosePage);
  connect(&document.jobs(), &JobList::progressed, this,
          [this](const QString& stage, double fraction, const QString& name) {
            if (name != job_) return;
            stage_->setText(stage + "…");
            bar_->setMaximum(fraction < 0 ? 0 : barSteps);
            bar_->setValue(static_cast<int>(fraction * barSteps));
          });
  for (const auto signal : {&Document::modelChanged, &Document::providerChanged})
    connect(&document, signal, this, &JobPanel::clear);
  connect(&document, &Document::feedsChanged, this, [this] {
    if (usesFeeds()) clear();
  });
}

void JobPanel::start(Work work) {
  document_.whenAnalysed(this, [this, work = std::move(work)](const AnalysisPtr& analysis) {
    clear();
    const auto fed = [work, analysis, worker = document_.worker()](const Progress& progress) {
      return makeFeeds(*analysis->model, *analysis->symbolic, analysis->plan).and_then([&](const Feeds& feeds) {
        return work(worker, *analysis, feeds.data, progress);
      });
    };
    document_.jobs().start<Presentation>(job_, this, fed, [this](const auto& presentation) { finish(presentation); });
  });
}

void JobPanel::finish(const Result<Presentation>& presentation) {
  if (presentation) {
    result_ = (*presentation)();
    insertWidget(Done, result_);
  } else {
    message_->setText(sentence(qs(printable(presentation.error().message))));
    setTextRole(message_, TextRole::Body);
  }
  choosePage();
}

void JobPanel::clear() {
  document_.jobs().cancel(job_);
  message_->setText(invitation_);
  setTextRole(message_, TextRole::Muted);
  if (result_ == nullptr) return;
  setMarks({});
  removeWidget(result_);
  // One of its own links may have led here.
  std::exchange(result_, nullptr)->deleteLater();
  choosePage();
}

void JobPanel::choosePage() {
  setCurrentIndex(document_.jobs().isRunning(job_) ? Busy : result_ != nullptr ? Done : Idle);
}

void JobPanel::setMarks(Marks marks) {
  marks_ = std::move(marks);
  if (!isHidden()) layer_.show(marks_);
}

void JobPanel::showEvent(QShowEvent*) {
  if (result_ != nullptr) layer_.show(marks_);
}

// The graph stays coloured when all the panels are put away to make room for it.
void JobPanel::hideEvent(QHideEvent*) {
  if (result_ != nullptr && isHidden()) layer_.show({});
}

}  // namespace onnxscope
