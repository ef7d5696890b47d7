#pragma once

#include <QDialog>

#include "core/model/ids.h"
#include "core/tensor/dims.h"

class QLabel;
class QLayout;
class QPushButton;

namespace onnxscope {

// What the dialogs that feed one input share: its declared type above, and a verdict and the buttons below.
class FeedDialog : public QDialog {
  Q_OBJECT

 protected:
  FeedDialog(ModelPtr model, ValueId input, QWidget* parent);

  void setBody(QLayout* body);
  // Says what will be fed, and warns if the model declares something else. That may be fed all the same.
  void showShape(const Dims& dims, const QString& remark = {});
  void showError(const QString& text, bool blocking);

  ModelPtr model_;
  ValueId input_;

 private:
  QLabel* verdict_;
  QPushButton* feed_;
};

}  // namespace onnxscope
