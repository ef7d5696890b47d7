#pragma once

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "app/window/workbench.h"

namespace onnxscope {

// Makes a new model in the background, applies it as one undo step, and reports on it in a tab. `Page` is an
// EditResultPage with a function newModel().
template <class Page>
class WholeModelEdit : public QObject {
 public:
  using Outcome = typename Page::Outcome;

  // `name` is the tab's title, and `job` is shown in the status bar.
  WholeModelEdit(Workbench& workbench, QString name, QString job, Document::EditOrigin origin)
      : QObject(workbench.window()),
        workbench_(workbench),
        document_(workbench.document()),
        name_(std::move(name)),
        job_(std::move(job)),
        origin_(origin) {
    connect(&document_, &Document::modelChanged, this, [this] {
      if (!isRunning()) return;
      document_.jobs().cancel(job_);
      emit document_.noticed(cancellation());
    });
  }

  bool isRunning() const { return document_.jobs().isRunning(job_); }

  // `title` is that of the undo step.
  void start(const std::string& title, std::function<Result<Outcome>(const Progress&)> work) {
    document_.jobs().start<Outcome>(job_, this, std::move(work), [this, title](const Result<Outcome>& outcome) {
      if (!outcome) return emit document_.failed(qs(outcome.error().message));
      apply(title, *outcome);
    });
  }

 private:
  QString cancellation() const { return name_ + " was cancelled, because the model changed."; }

  void apply(const std::string& title, const Outcome& outcome) {
    const ModelPtr original = document_.model();
    const ModelPtr edited = Page::newModel(outcome);
    if (!edited) return show(original, outcome);
    const auto replace = [original, edited,
                          why = cancellation().toStdString()](const ModelPtr& current) -> Result<ModelPtr> {
      if (current != original) return fail("{}", why);
      return edited;
    };
    document_.apply({title, replace}, origin_);
    document_.whenAnalysed(this, [=, this](const AnalysisPtr& analysis) {
      if (analysis->model == edited) show(original, outcome);
    });
  }

  void show(const ModelPtr& original, const Outcome& outcome) {
    if (page_ == nullptr) {
      page_ = new Page(document_);
      workbench_.addPanel(page_, name_);
    }
    page_->setResult(original, outcome);
    workbench_.showPanel(page_);
  }

  Workbench& workbench_;
  Document& document_;
  QString name_;
  QString job_;
  Document::EditOrigin origin_;
  Page* page_ = nullptr;
};

}  // namespace onnxscope
