#pragma once

#include "core/base/result.h"
#include "providers/api/config.h"

namespace onnxscope {

// The options that choose a provider, as they are typed.
struct ProviderArguments {
  ProviderConfig shared;
  std::vector<std::string> specs;
  std::vector<std::string> optimizations;
  std::vector<std::string> libraries;
  std::string providerLibrary;
  std::vector<std::string> providerOptions;
  bool noFallback = false;
};

// An option given twice has a value for each side of a comparison; given once, it holds for both.
Result<std::vector<ProviderConfig>> providerConfigs(const ProviderArguments& typed, bool hasTwoSides);

}  // namespace onnxscope
