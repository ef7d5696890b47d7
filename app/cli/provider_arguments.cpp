#include "app/cli/provider_arguments.h"

#include <algorithm>

#include "providers/api/capabilities.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

const std::map<std::string, Optimization> optimizationLevels{{"none", Optimization::None},
                                                             {"basic", Optimization::Basic},
                                                             {"extended", Optimization::Extended},
                                                             {"all", Optimization::All}};

// A plugin is for the sides that name an execution provider. If none does, the last on ONNX Runtime takes the plugin's.
// Beside such a side, the CPU does without that provider's options.
Result<std::vector<ProviderConfig>> withExecutionProviders(std::vector<ProviderConfig> configs,
                                                           const std::string& plugin) {
  if (!plugin.empty() && std::ranges::none_of(configs, namesExecutionProvider)) {
    const auto last = std::find_if(configs.rbegin(), configs.rend(), takesExecutionProviders);
    if (last == configs.rend())
      return fail("--provider-library is a plugin of ONNX Runtime, which is not the provider");
    if (last->device.empty()) last->device = pluginDevice;
  }
  if (std::ranges::none_of(configs, namesExecutionProvider)) return configs;
  for (ProviderConfig& config : configs) {
    if (namesExecutionProvider(config)) {
      config.providerLibrary = plugin;
    } else if (takesExecutionProviders(config)) {
      std::erase_if(config.options, [](const auto& option) { return !isSessionOption(option.first); });
    }
  }
  return configs;
}

// Beside a provider in Python, the options are the script's, and another runtime would reject them.
void keepOptionsForScript(std::vector<ProviderConfig>& configs) {
  const auto isScript = [](const ProviderConfig& config) { return capabilitiesOf(config).isInPython; };
  if (std::ranges::none_of(configs, isScript)) return;
  for (ProviderConfig& config : configs) {
    if (isScript(config)) continue;
    std::erase_if(config.options, [&](const auto& option) {
      return !takesExecutionProviders(config) || !isSessionOption(option.first);
    });
  }
}

}  // namespace

Result<std::vector<ProviderConfig>> providerConfigs(const ProviderArguments& typed, bool hasTwoSides) {
  const size_t count = std::max({size_t{1}, typed.specs.size(), typed.optimizations.size(), typed.libraries.size()});
  if (count > (hasTwoSides ? 2 : 1)) {
    return fail("--provider, --optimize and --runtime-library may be given once, or twice for compare and decode");
  }
  if (typed.shared.threads < 0) return fail("--threads must not be negative");
  ProviderConfig shared = typed.shared;
  shared.fallback = !typed.noFallback;
  for (const std::string& option : typed.providerOptions) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos) return fail("--provider-option takes KEY=VALUE, not \"{}\"", option);
    shared.options[option.substr(0, equals)] = option.substr(equals + 1);
  }
  std::vector<ProviderConfig> configs;
  for (size_t side = 0; side < count; ++side) {
    const auto pick = [side](const std::vector<std::string>& values, const std::string& otherwise) {
      return values.empty() ? otherwise : values[std::min(side, values.size() - 1)];
    };
    auto config = withProviderSpec(shared, pick(typed.specs, shared.provider));
    if (!config) return fail(config.error());
    config->runtimeLibrary = pick(typed.libraries, "");
    if (const std::string level = pick(typed.optimizations, ""); !level.empty()) {
      if (!optimizationLevels.contains(level)) {
        return fail("--optimize takes none, basic, extended or all, not \"{}\"", level);
      }
      config->optimization = optimizationLevels.at(level);
    }
    configs.push_back(std::move(*config));
  }
  keepOptionsForScript(configs);
  return withExecutionProviders(std::move(configs), typed.providerLibrary);
}

}  // namespace onnxscope
