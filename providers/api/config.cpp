#include "providers/api/config.h"

#include <algorithm>
#include <cctype>

#include "providers/api/capabilities.h"

namespace onnxscope {

std::string ProviderConfig::spec() const { return device.empty() ? provider : provider + ':' + device; }

Result<ProviderConfig> withProviderSpec(ProviderConfig config, std::string_view spec) {
  const size_t colon = spec.find(':');
  config.provider = spec.substr(0, colon);
  config.device = colon == std::string_view::npos ? "" : spec.substr(colon + 1);
  std::ranges::transform(config.provider, config.provider.begin(), [](unsigned char c) { return std::tolower(c); });
  const Capabilities& capabilities = capabilitiesOf(config);
  if (capabilities.provider.empty()) {
    return fail("There is no provider \"{}\". Choose onnxruntime, onnxruntime:EP, openvino, openvino:DEVICE or eigen.",
                spec);
  }
  if (!capabilities.hasDevices && !config.device.empty())
    return fail("{} runs on the CPU and takes no device.", config.provider);
  return config;
}

std::string_view optimizationName(Optimization level) {
  constexpr std::string_view names[] = {"default", "none", "basic", "extended", "all"};
  return names[static_cast<int>(level)];
}

}  // namespace onnxscope
