#pragma once

#include <QWidget>

#include "app/services/readings.h"

class QButtonGroup;
class QStackedWidget;

namespace onnxscope {

class Document;
class TensorViewer;

// One output of the last run: as classes, text, boxes, a mask or sound where it can be read so, or as numbers.
class OutputViewer : public QWidget {
 public:
  explicit OutputViewer(Document& document);

  void setOutput(const std::string& name);
  void clear();

 private:
  void showView(int choice);
  void chooseLabels();

  Document& document_;
  readings::Subject subject_;
  std::optional<Labels> labels_;        // Read when they are first needed, or chosen.
  std::map<std::string, int> choices_;  // The views that the user chose, by output.
  QWidget* bar_;
  QButtonGroup* buttons_;
  QStackedWidget* pages_;
  TensorViewer* numbers_;
  QWidget* reading_ = nullptr;
};

}  // namespace onnxscope
