#include "providers/api/config.h"

#include <algorithm>
#include <cctype>

namespace onnxscope {

std::string ProviderConfig::spec() const { return device.empty() ? provider : provider + ':' + device; }

Result<ProviderConfig> withProviderSpec(ProviderConfig config, std::string_view spec) {
  const size_t colon = spec.find(':');
  config.provider = spec.substr(0, colon);
  config.device = colon == std::string_view::npos ? "" : spec.substr(colon + 1);
  std::ranges::transform(config.provider, config.provider.begin(), [](unsigned char c) { return std::tolower(c); });
  if (config.provider != "onnxruntime" && config.provider != "openvino" && config.provider != "eigen") {
    return fail("There is no provider \"{}\". Choose onnxruntime, onnxruntime:EP, openvino, openvino:DEVICE or eigen.",
                spec);
  }
  if (config.provider == "eigen" && !config.device.empty()) return fail("eigen runs on the CPU and takes no device.");
  return config;
}

std::string_view optimizationName(Optimization level) {
  constexpr std::string_view names[] = {"default", "none", "basic", "extended", "all"};
  return names[static_cast<int>(level)];
}

}  // namespace onnxscope
