#pragma once

#include "core/diagnose/analysis.h"
#include "providers/worker/worker.h"

namespace onnxscope {

// As explainPastedError. Where the graph alone does not explain the message, this also runs the model, and takes the
// run's diagnosis if it fails in the same way.
Result<AnalysisPtr> explainMessage(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                   std::string_view message, const Progress& progress = {});

}  // namespace onnxscope
