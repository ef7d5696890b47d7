#pragma once

#include <functional>

#include "providers/api/provider.h"

namespace onnxscope {

using ProviderFactory = std::function<Result<std::unique_ptr<Provider>>(const ProviderConfig&)>;

// The main function of onnxscope-worker: answers requests until the program that started it ends.
int serve(int argc, char** argv, ProviderFactory makeProvider);

}  // namespace onnxscope
