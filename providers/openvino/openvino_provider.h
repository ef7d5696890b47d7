#pragma once

#include "providers/api/provider.h"

namespace onnxscope {

// Loads the library. The error says why the provider is unavailable.
Result<std::unique_ptr<Provider>> makeOpenVinoProvider(const ProviderConfig& config);

}  // namespace onnxscope
