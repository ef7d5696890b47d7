#pragma once

#include "core/layout/diagram.h"

namespace onnxscope::layout {

// Begins a diagram with the boxes of its graph's modules, and fills in Diagram::boxOfModule.
void addModuleBoxes(Diagram& diagram, const Structure& structure, const ViewState& state, const Progress& progress);

int addBox(Diagram& diagram, Box box, int parent);

}  // namespace onnxscope::layout
