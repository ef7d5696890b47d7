#pragma once

#include "core/diff/diff.h"

// The parts of diffModels. Each adds to the changes or the notes, and throws when cancelled.
namespace onnxscope::diff {

// Inputs, outputs and versions.
void compareInterfaces(ModelDiff& diff);
// Nodes and weights, in subgraphs and functions too.
void compareGraphs(ModelDiff& diff, WeightComparer& weights);
// Adds the shapes to the changes that were found, and finds stored shapes that contradict each other.
void compareShapes(ModelDiff& diff, const Progress& progress);

}  // namespace onnxscope::diff
