#pragma once

#include "core/diff/diff.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// Both models of a diff as one graph, to look at and not to run: the later one, with what was removed put back in its
// place. The parts of the later model keep their ids.
struct MergedGraph {
  ModelPtr model;
  ShapesPtr shapes;
  std::vector<Selection> places;  // Of each change.
};

Result<MergedGraph> mergeGraphs(const ModelDiff& diff, const Progress& progress = {});

}  // namespace onnxscope
