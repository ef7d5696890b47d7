#include "providers/api/config.h"

#include <algorithm>
#include <cctype>

#include "providers/api/known_providers.h"

namespace onnxscope {

const std::vector<ProviderInfo>& knownProviders() {
  static const std::vector<ProviderInfo> providers{
      {"onnxruntime", {"ONNX Runtime"}}, {"openvino", {"OpenVINO"}}, {"eigen", {"Eigen"}}};
  return providers;
}

std::string ProviderConfig::spec() const { return device.empty() ? provider : provider + ':' + device; }

Result<ProviderConfig> withProviderSpec(ProviderConfig config, std::string_view spec) {
  const size_t colon = spec.find(':');
  config.provider = spec.substr(0, colon);
  config.device = colon == std::string_view::npos ? "" : spec.substr(colon + 1);
  std::ranges::transform(config.provider, config.provider.begin(), [](unsigned char c) { return std::tolower(c); });
  if (std::ranges::count(knownProviders(), config.provider, &ProviderInfo::provider) == 0) {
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
