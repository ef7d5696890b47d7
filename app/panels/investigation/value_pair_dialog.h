#pragma once

#include <QDialog>

#include "app/services/compare.h"

class QLabel;

namespace onnxscope {

class Document;
class TensorViewer;

// One value on both sides of a comparison, and their difference. It is not modal.
class ValuePairDialog : public QDialog {
 public:
  ValuePairDialog(Document& document, std::shared_ptr<const Comparison> comparison, QWidget* parent);

  void showValue(ValueId value);

 private:
  Document& document_;
  std::shared_ptr<const Comparison> comparison_;
  QLabel* summary_;
  TensorViewer* reference_;
  TensorViewer* actual_;
  TensorViewer* difference_;
};

}  // namespace onnxscope
