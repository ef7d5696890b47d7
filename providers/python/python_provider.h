#pragma once

#include "providers/api/provider.h"

namespace onnxscope {

// For tensorrt, opencv, and the user's own script.
Result<std::unique_ptr<Provider>> makePythonProvider(const ProviderConfig& config);

}  // namespace onnxscope
