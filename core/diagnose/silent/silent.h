#pragma once

#include "core/diagnose/diagnostic.h"

namespace onnxscope {

// Whether it is of a fault that raises no error, so that its repair is meant to change the outputs of a run.
bool isSilentFault(const Diagnostic& found);

}  // namespace onnxscope
