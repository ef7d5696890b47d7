#pragma once

#include "app/services/compare/sides.h"

namespace onnxscope {

// For outputs that differ from saved ones: holds the stepped run against the arrays that are named by module. Fills in
// the comparison's `modules`, `nodes` and `first`, and the sides' `arrayOfValue`. Throws its Error.
void compareModules(Sides& sides, const Experiment& experiment, Comparison& comparison);

}  // namespace onnxscope
