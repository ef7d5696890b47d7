#pragma once

#include "app/cli/reports/json.h"
#include "core/passes/changes.h"

namespace onnxscope {

// The first few, as a diff.
void printChanges(const std::vector<Change>& changes);
Json changesJson(const std::vector<Change>& changes);

}  // namespace onnxscope
