#pragma once

#include "providers/api/capabilities.h"
#include "providers/worker/stepping/interpreter.h"

namespace onnxscope {

// A run of the program's model in that session, with a profile, in memory that does not grow with the length of a Loop.
Result<RunResult> runWithProfile(ModelSession& session, const Program& program, const Capabilities& capabilities,
                                 const RunOptions& options);

}  // namespace onnxscope
