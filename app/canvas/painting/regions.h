#pragma once

#include "app/canvas/painting/colours.h"
#include "app/canvas/painting/overlay.h"

// The partitions of an execution provider, and what it leaves to the CPU.
namespace onnxscope::canvas {

// A box with nodes of both sides is in its first partition, and says how many are on the CPU. The first box of a
// partition names it.
void addRegions(Overlay& overlay, const layout::Scene& scene, const Marks& marks);

QColor regionColour(const Colours& colours, int region);

}  // namespace onnxscope::canvas
