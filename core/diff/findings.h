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

// "float32 [64, 3]", with the elements if they are few.
std::string weightSummary(const Weight& weight);
std::string attributeSummary(const Node& node, const Attribute& attribute);
// "Conv(x, w, group=2)".
std::string callSummary(const Model& model, const Node& node);

}  // namespace onnxscope::diff
