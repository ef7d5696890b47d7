#pragma once

#include <QSizeF>

#include "app/canvas/painting/colours.h"
#include "app/canvas/painting/text_cache.h"

// What the short names in a diagram's labels stand for.
namespace onnxscope::canvas {

// Empty if there are none.
QSizeF legendSize(const layout::Diagram& diagram);
// From the painter's origin. Only the first few are listed.
void paintLegend(QPainter& painter, const layout::Diagram& diagram, const Colours& colours, TextCache& textCache);

}  // namespace onnxscope::canvas
