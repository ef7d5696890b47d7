#pragma once

#include <QAbstractButton>

namespace onnxscope {

// A narrow strip with upright text, which stands in for a side pane that is folded away.
class Rail : public QAbstractButton {
 public:
  Rail(const QString& text, Qt::Edge edge);

  QSize sizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Qt::Edge edge_;
};

}  // namespace onnxscope
