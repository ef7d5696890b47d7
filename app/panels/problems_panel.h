#pragma once

#include <QStackedWidget>

class QLabel;
class QTreeWidget;

namespace onnxscope {

class Document;

// The document's diagnostics as a list. Choosing one opens its callout.
class ProblemsPanel : public QStackedWidget {
 public:
  explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

  QSize sizeHint() const override { return {400, 60}; }

 private:
  void refresh();
  void followFocus();

  Document& document_;
  QTreeWidget* list_;
  QLabel* empty_;
};

}  // namespace onnxscope
