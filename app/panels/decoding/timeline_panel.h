#pragma once

#include <QSplitter>

#include "app/panels/decoding/timeline_model.h"

class QTreeView;

namespace onnxscope {

class Document;

// The text that a loop made and what was found in it, beside its steps.
class TimelinePanel : public QSplitter {
 public:
  struct Requests {
    std::function<void(int64_t step)> showStep;
    std::function<void()> decodeAgain;
  };

  TimelinePanel(Document& document, Requests requests);

  // Null for none. `status` says what is under way, or why it stopped.
  void setTimeline(TimelinePtr timeline, const QString& status);
  // 0 if none is chosen.
  int64_t chosenStep() const;
  // As if it were clicked. Step 0 chooses none.
  void chooseStep(int64_t step);

  QSize sizeHint() const override { return {800, 250}; }

 private:
  class Page;

  void showBatchRow(size_t row);

  Requests requests_;
  TimelinePtr timeline_;
  QString status_;
  size_t batchRow_ = 0;
  Page* page_;
  TimelineModel* model_;
  QTreeView* table_;
};

}  // namespace onnxscope
