#pragma once

#include "app/services/explain/investigation.h"

namespace onnxscope::explain {

inline constexpr double largestHalf = 65504;

bool isHalf(const Investigation& investigation, ValueId id);

// Adds the repair that computes in float32 from the node `first` on, if that rids the output of its NaN or Inf.
void offerFloat32(Investigation& investigation, NodeId first, const std::string& output, Diagnostic& found);

}  // namespace onnxscope::explain
