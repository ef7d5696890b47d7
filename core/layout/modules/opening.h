#pragma once

#include "core/layout/modules/group.h"

namespace onnxscope::layout {

// Sets what is open at first: an overview that fits a screen, and as much of each stack's layers as fits one.
// A graph that fits with everything open has no stacks.
void chooseOpening(Group& root, MemberFlows& flows, double longest);

}  // namespace onnxscope::layout
