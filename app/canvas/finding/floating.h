#pragma once

#include <QWidget>

class QToolButton;

namespace onnxscope::canvas {

// A small card that floats over the canvas.
class Floating : public QWidget {
 public:
  Floating(const QString& name, QWidget* parent);

 protected:
  void paintEvent(QPaintEvent* event) override;
};

QToolButton* buttonFor(QAction* action);

}  // namespace onnxscope::canvas
