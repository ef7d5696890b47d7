#pragma once

#include "app/services/explain/investigation.h"

namespace onnxscope::explain {

inline constexpr double largestHalf = 65504;

bool isHalf(const Investigation& investigation, ValueId id);

// Adds the one repair that keeps in float32 all that overflows float16, or nearly does, and the norms. It is offered
// only if the repaired model loads, and no float16 node of it makes NaN or Inf on these feeds.
void offerFloat32(Investigation& investigation, Diagnostic& found);

}  // namespace onnxscope::explain
