#include "providers/api/runtime_choice.h"

#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "core/platform/python.h"

namespace onnxscope {

std::string deviceKey(std::string_view name) {
  std::string key;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) key += static_cast<char>(std::tolower(letter));
  }
  constexpr std::string_view suffix = "executionprovider";
  if (const size_t start = key.find(suffix); start != std::string::npos) key.erase(start, suffix.size());
  return key;
}

bool takesExecutionProviders(const ProviderConfig& config) { return config.provider == "onnxruntime"; }

bool namesExecutionProvider(const ProviderConfig& config) {
  return takesExecutionProviders(config) && !config.device.empty() && deviceKey(config.device) != "cpu";
}

bool isSessionOption(std::string_view key) {
  return key == "execution_mode" || key.find('.') != std::string_view::npos;
}

bool isKeptOnCpuByChoice(std::string_view reason) { return reason.find("deemed faster") != std::string_view::npos; }

ProviderConfig preferringBundled(ProviderConfig config) {
  const bool isPythons = takesExecutionProviders(config) && config.runtimeLibrary.empty() && !namedPython().empty();
  if (isPythons && !namesExecutionProvider(config)) config.runtimeLibrary = bundledLibrary;
  return config;
}

bool mayUseTf32(const ProviderConfig& config) {
  const char* allowed = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (allowed != nullptr && std::string_view(allowed) == "0") return false;
  std::string name = takesExecutionProviders(config) ? config.device : config.provider;
  if (name == pluginDevice) name = std::filesystem::path(config.providerLibrary).filename();
  const std::string key = deviceKey(name);
  if (key.find("tensorrt") != std::string::npos) return true;
  const auto option = config.options.find("use_tf32");
  return key.find("cuda") != std::string::npos && (option == config.options.end() || option->second != "0");
}

}  // namespace onnxscope
