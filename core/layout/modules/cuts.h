#pragma once

#include "core/layout/modules/sequence.h"

namespace onnxscope::layout {

// Cuts a sequence of two or more items into a few stages: at narrow places, and best where the resolution changes.
// `results` has the shape that each item gives.
std::vector<Stretch> cutIntoStages(const Sequence& sequence, const std::vector<const ValueShape*>& results,
                                   size_t mostStages);

}  // namespace onnxscope::layout
