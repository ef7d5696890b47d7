#pragma once

#include <QStackedWidget>

class QLabel;
class QTreeWidget;

namespace onnxscope {

class Document;
class OutputViewer;

// The outputs of the last run.
class OutputsPanel : public QStackedWidget {
 public:
  explicit OutputsPanel(Document& document, QWidget* parent = nullptr);

  QSize sizeHint() const override { return {600, 230}; }

 private:
  void buildViewer();
  void refresh();
  void fitList();
  void showCurrent();

  Document& document_;
  QLabel* empty_;
  QTreeWidget* list_ = nullptr;
  OutputViewer* viewer_ = nullptr;
  std::vector<std::string> names_;
};

}  // namespace onnxscope
