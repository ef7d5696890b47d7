#pragma once

#include <QPixmap>

#include "app/canvas/canvas.h"
#include "app/canvas/finding/floating.h"

namespace onnxscope::canvas {

// The whole graph with its marks and the part in view. It hides while all of the graph is in view.
class Minimap : public Floating {
 public:
  explicit Minimap(Canvas& canvas);

  void setWanted(bool wanted);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override;

 private:
  void refresh();
  QTransform fromScene() const;
  void drawGraph();

  Canvas& canvas_;
  QPixmap graph_;
  bool graphIsDark_ = false;
  bool wanted_ = true;
};

}  // namespace onnxscope::canvas
