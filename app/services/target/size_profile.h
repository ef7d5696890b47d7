#pragma once

#include "core/diagnose/analysis.h"

namespace onnxscope::target {

// A note with the trtexec command for the smallest, the usual and the largest sizes that meet the requirements.
// Nothing for a model without dynamic axes.
std::optional<Diagnostic> sizeProfileNote(const Analysis& analysis);

}  // namespace onnxscope::target
