#pragma once

#include <QStackedWidget>

#include "app/canvas/marks.h"
#include "app/document/document.h"
#include "app/document/job_list.h"

class QLabel;
class QProgressBar;

namespace onnxscope {

// The panel of a long job on the current model and feeds. It shows an invitation, then progress with a way to cancel,
// then the result, until the model, the feeds or the provider change.
class JobPanel : public QStackedWidget {
 public:
  // `job` is its name in the status bar. The button under the invitation calls `begin`.
  JobPanel(Document& document, QString job, QString invitation, const QString& button, std::function<void()> begin);

  // Where a result's marks go while the panel is on show.
  void setMarkLayer(MarkLayer layer) { layer_ = std::move(layer); }
  QSize sizeHint() const override { return {800, 300}; }

 protected:
  // Makes the page of a result, on the window's thread.
  using Presentation = std::function<QWidget*()>;
  using Work = std::function<Result<Presentation>(const std::shared_ptr<Worker>&, const Analysis&,
                                                  const NamedData& feeds, const Progress&)>;

  Document& document() const { return document_; }
  void start(Work work);
  void setMarks(Marks marks);
  void clear();
  // Otherwise its job and its result outlast a change of the feeds.
  virtual bool usesFeeds() const { return true; }

  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void finish(const Result<Presentation>& presentation);
  void choosePage();

  Document& document_;
  QString job_;
  QString invitation_;
  QLabel* message_;
  QLabel* stage_;
  QProgressBar* bar_;
  QWidget* result_ = nullptr;
  MarkLayer layer_;
  Marks marks_;
};

}  // namespace onnxscope
