#pragma once

#include "app/canvas/canvas.h"
#include "app/canvas/finding/floating.h"

namespace onnxscope::canvas {

// The legend of the short names on the edges, above the zoom buttons. Its tooltip lists more of them, in full.
class LegendBox : public Floating {
 public:
  explicit LegendBox(Canvas& canvas);

  void setWanted(bool wanted);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void followScene();
  void place();

  Canvas& canvas_;
  TextCache textCache_;
  bool wanted_ = true;
};

}  // namespace onnxscope::canvas
