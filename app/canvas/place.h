#pragma once

#include <QPointF>

#include "core/layout/view_state.h"

namespace onnxscope::canvas {

struct Camera {
  QPointF centre;  // In the scene.
  double zoom = 1;

  bool operator==(const Camera&) const = default;
};

// What is on show, to come back to.
struct Place {
  layout::ViewState state;
  Camera camera;

  bool operator==(const Place&) const = default;
};

}  // namespace onnxscope::canvas
