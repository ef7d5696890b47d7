#pragma once

#include "providers/api/provider.h"
#include "providers/worker/loop_run.h"

namespace onnxscope {

// The worker's side of runLoop().
Result<LoopResult> runSteps(ModelSession& session, const LoopRun& run);

}  // namespace onnxscope
