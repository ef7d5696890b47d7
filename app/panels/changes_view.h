#pragma once

#include <QTextBrowser>

#include "core/passes/changes.h"

namespace onnxscope {

// Each change with its before and after, the part that differs marked. It asks for the height of its contents, and
// scrolls when it gets less.
class ChangesView : public QTextBrowser {
 public:
  explicit ChangesView(QWidget* parent = nullptr);

  void setChanges(std::vector<Change> changes);

  int heightForWidth(int width) const override;
  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void showChanges();

  std::vector<Change> changes_;
};

}  // namespace onnxscope
