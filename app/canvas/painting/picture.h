#pragma once

#include <QRectF>

#include "app/canvas/painting/colours.h"
#include "app/canvas/painting/overlay.h"
#include "app/canvas/painting/text_cache.h"

namespace onnxscope::canvas {

inline QPointF qt(layout::Point point) { return {point.x, point.y}; }
inline QRectF qt(const layout::Rect& rect) { return {rect.left, rect.top, rect.width(), rect.height()}; }
inline layout::Rect plain(const QRectF& rect) { return {rect.left(), rect.top(), rect.right(), rect.bottom()}; }

// Grown around its centre where a side is shorter.
inline QRectF atLeast(QRectF rect, double side) {
  const QPointF centre = rect.center();
  rect.setSize(rect.size().expandedTo({side, side}));
  rect.moveCenter(centre);
  return rect;
}

// From here up every label is drawn.
inline constexpr double readingZoom = 0.5;

// A part of a scene, and how to show it.
struct Picture {
  const layout::Scene& scene;
  const Emphasis& emphasis;
  const Overlay& overlay;
  const Colours& colours;
  TextCache& textCache;
  layout::Rect area;
  double zoom = 1;  // Decides the detail. The painter's transform decides the size.
  layout::Hit hover;
  bool isInteractive = false;  // Speed then comes before completeness.
};

// The one paint routine, for the screen and for files. The painter takes the scene's coordinates.
void paint(QPainter& painter, const Picture& picture);

// The colour of the most urgent of the flags; invalid if none of them has one.
QColor signalColour(const Colours& colours, uint16_t flags);

}  // namespace onnxscope::canvas
