#pragma once

#include "core/passes/changes.h"

namespace onnxscope {

// The first few, as a diff.
void printChanges(const std::vector<Change>& changes);

}  // namespace onnxscope
