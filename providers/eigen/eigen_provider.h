#pragma once

#include <functional>

#include "providers/api/provider.h"

namespace onnxscope {

// The built-in provider. `lender` is called once, at the first operator that it lacks, if the config allows that.
std::unique_ptr<Provider> makeEigenProvider(const ProviderConfig& config,
                                            std::function<Result<std::unique_ptr<Provider>>()> lender = {});

}  // namespace onnxscope
