#pragma once

#include "core/passes/changes.h"

namespace onnxscope {

inline constexpr size_t usualChangesShown = 40;

// The first of them as a diff, and the number of the others.
void printChanges(const std::vector<Change>& changes, size_t mostShown = usualChangesShown);

}  // namespace onnxscope
