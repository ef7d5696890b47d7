#pragma once

#include "providers/api/config.h"

namespace onnxscope {

// Every provider with its name, as far as that is known without loading it.
const std::vector<ProviderInfo>& knownProviders();

}  // namespace onnxscope
