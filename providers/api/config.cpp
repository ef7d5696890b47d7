#include "providers/api/config.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "providers/api/capabilities.h"

namespace onnxscope {

std::string ProviderConfig::spec() const { return device.empty() ? provider : provider + ':' + device; }

Result<ProviderConfig> withProviderSpec(ProviderConfig config, std::string_view spec) {
  if (spec.ends_with(".py")) {
    config.provider = "python";
    config.device = std::filesystem::absolute(spec.substr(spec.starts_with("python:") ? spec.find(':') + 1 : 0));
    return config;
  }
  const size_t colon = spec.find(':');
  config.provider = spec.substr(0, colon);
  config.device = colon == std::string_view::npos ? "" : spec.substr(colon + 1);
  std::ranges::transform(config.provider, config.provider.begin(), [](unsigned char c) { return std::tolower(c); });
  const Capabilities& capabilities = capabilitiesOf(config);
  if (capabilities.provider.empty() || config.provider == "python") {
    return fail(
        "There is no provider \"{}\". Choose onnxruntime, onnxruntime:EP, openvino, openvino:DEVICE, eigen, tensorrt, "
        "opencv or SCRIPT.py.",
        spec);
  }
  if (!capabilities.hasDevices && !config.device.empty()) return fail("{} takes no device.", config.provider);
  return config;
}

std::string_view optimizationName(Optimization level) {
  constexpr std::string_view names[] = {"default", "none", "basic", "extended", "all"};
  return names[static_cast<int>(level)];
}

}  // namespace onnxscope
