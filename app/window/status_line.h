#pragma once

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;

namespace onnxscope {

class Document;
class GraphView;

// How the last run went, and the progress of long work with a way to cancel it.
class StatusLine : public QStatusBar {
 public:
  StatusLine(Document& document, GraphView& graphView, QWidget* parent = nullptr);

 private:
  void showOutcome();
  void followWork();

  Document& document_;
  GraphView& graphView_;
  QLabel* outcome_;
  QLabel* stage_;
  QProgressBar* bar_;
  QWidget* work_;
  QTimer showDelay_;
};

}  // namespace onnxscope
