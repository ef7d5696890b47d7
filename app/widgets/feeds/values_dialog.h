#pragma once

#include "app/widgets/feeds/feed_dialog.h"
#include "core/tensor/tensor.h"

class QLineEdit;

namespace onnxscope {

class SliceBar;
class SliceTable;

// An input's values, typed or pasted into a table.
class ValuesDialog : public FeedDialog {
  Q_OBJECT

 public:
  // Starts from a copy of `initial`, which has the input's type.
  ValuesDialog(ModelPtr model, ValueId input, const Tensor& initial, QWidget* parent = nullptr);

  const Tensor& values() const { return values_; }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void setValues(Tensor values);
  void applyShape();
  void paste();
  Result<Tensor> parsePasted(const QString& text) const;
  bool pasteAtCursor(const Tensor& block);

  Tensor values_;
  QLineEdit* shape_;
  SliceBar* sliceBar_;
  SliceTable* table_;
};

}  // namespace onnxscope
