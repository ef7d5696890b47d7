#pragma once

#include "core/diagnose/analysis.h"
#include "providers/worker/worker.h"

namespace onnxscope {

// Lets the checks ask the chosen runtime which nodes it loads. Null for a provider that cannot judge a node alone.
NodeLoaderPtr nodeLoaderFor(std::shared_ptr<Worker> worker, const ProviderConfig& config);
// For a worker that outlives every analysis that is made with the loader.
NodeLoaderPtr nodeLoaderFor(Worker& worker, const ProviderConfig& config);

}  // namespace onnxscope
