#pragma once

#include "core/layout/diagram.h"
#include "core/layout/geometry.h"
#include "core/layout/metrics.h"

// The measures of a card and of its parts.
namespace onnxscope::layout {

Extent cardSize(const Box& box, const TextMetrics& metrics);
// Whether it stands for several alike, and has sheets behind it.
bool isPile(const Box& box, const Structure& structure);
// Rows in the header stand at its right end.
Rect rowRect(const Box& box, int row, const Rect& card, const TextMetrics& metrics);
// Of a frame: its button, its title and its caption.
double frameTitleWidth(const Box& box, const TextMetrics& metrics);
// Of the chip on an edge; 0 if it has none.
double markWidth(const Outlet& outlet, const TextMetrics& metrics);

}  // namespace onnxscope::layout
