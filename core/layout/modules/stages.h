#pragma once

#include "core/layout/modules/group.h"

namespace onnxscope::layout {

// Where names leave a group too long for a screen, gives it modules from its structure: stacks of repeated blocks,
// boxes for the loose nodes between its modules, and stages between narrow places. `longest` is for the root.
void addStages(Group& root, const Model& model, const Shapes& shapes, const Units& units, MemberFlows& flows,
               double longest, const Progress& progress);

}  // namespace onnxscope::layout
