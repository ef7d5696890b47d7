#include "providers/api/python_scripts.h"

#include <filesystem>

#include "core/base/text.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

std::string pythonDict(const std::map<std::string, std::string>& entries) {
  std::vector<std::string> items;
  for (const auto& [key, value] : entries) items.push_back(pythonQuoted(key) + ": " + pythonQuoted(value));
  return '{' + joined(items) + '}';
}

// Both packages report their use to their makers unless they are kept from it before the import.
constexpr std::string_view onnxRuntimeImport = R"(import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime as ort
)";
constexpr std::string_view openVinoImport = R"(import sys

sys.modules["openvino_telemetry"] = None  # Without this package, OpenVINO sends no telemetry.

import numpy as np
import openvino as ov
)";

// The name is matched as loosely as onnxscope matches it, in a build that has the provider or else in a plugin.
constexpr std::string_view executionProviderChoice = R"(

def key(name):
    return "".join(filter(str.isalnum, name)).lower().replace("executionprovider", "")


providers = [(name, settings) for name in ort.get_available_providers() if key(name) == wanted]
if library or not providers:
    import importlib
    import pkgutil

    packages = [module.name for module in pkgutil.iter_modules() if key(module.name) == "onnxruntimeep" + wanted]
    ort.register_execution_provider_library("plugin", library or importlib.import_module(packages[0]).get_library_path())
    hardware = settings.pop("device_type", "").upper()
    devices = [
        device
        for device in ort.get_ep_devices()
        if key(device.ep_name) != "cpu" and wanted in ("plugin", key(device.ep_name)) and hardware in device.device.type.name
    ]
    options.add_provider_for_devices(devices[:1], settings)
    providers = None
)";

std::string executionProviderLines(const ProviderConfig& config, const std::map<std::string, std::string>& settings) {
  const std::string library = config.providerLibrary.empty()
                                  ? "None"
                                  : pythonQuoted(std::filesystem::absolute(config.providerLibrary).string());
  return fmt::format("wanted, library, settings = {}, {}, {}\n{}", pythonQuoted(deviceKey(config.device)), library,
                     pythonDict(settings), executionProviderChoice);
}

std::string onnxRuntimeLines(const ProviderConfig& config, const std::string& model) {
  std::string text = "options = ort.SessionOptions()\n";
  if (config.optimization != Optimization::Default)
    text += fmt::format("options.graph_optimization_level = ort.GraphOptimizationLevel.{}\n",
                        ortLevelName(config.optimization));
  if (config.threads > 0) text += fmt::format("options.intra_op_num_threads = {}\n", config.threads);
  if (!config.customOpLibrary.empty())
    text += fmt::format("options.register_custom_ops_library({})\n", pythonQuoted(config.customOpLibrary));
  std::map<std::string, std::string> providerOptions;
  for (const auto& [key, value] : config.options) {
    if (key == "execution_mode")
      text += fmt::format("options.execution_mode = ort.ExecutionMode.ORT_{}\n",
                          value == "parallel" ? "PARALLEL" : "SEQUENTIAL");
    else if (isSessionOption(key))
      text += fmt::format("options.add_session_config_entry({}, {})\n", pythonQuoted(key), pythonQuoted(value));
    else
      providerOptions[key] = value;
  }
  text += namesExecutionProvider(config) ? executionProviderLines(config, providerOptions)
                                         : "providers = [\"CPUExecutionProvider\"]\n";
  const std::string off =
      config.disabledPasses.empty() ? "" : ", disabled_optimizers=" + pythonList(config.disabledPasses);
  return text + fmt::format(
                    "session = ort.InferenceSession({}, options, providers=providers{})\n"
                    "outputs = session.run(None, feeds)\n",
                    model, off);
}

std::string openVinoLines(const ProviderConfig& config, const std::string& model) {
  std::map<std::string, std::string> properties = config.options;
  const std::string device = config.device.empty() ? "CPU" : config.device;
  if (device == "CPU") properties.try_emplace("INFERENCE_PRECISION_HINT", "f32");
  if (config.threads > 0) properties.try_emplace("INFERENCE_NUM_THREADS", std::to_string(config.threads));
  std::string text = "core = ov.Core()\n";
  if (!config.customOpLibrary.empty())
    text += fmt::format("core.add_extension({})\n", pythonQuoted(config.customOpLibrary));
  return text + fmt::format("model = core.compile_model({}, {}, {})\noutputs = model(feeds).to_tuple()\n", model,
                            pythonQuoted(device), pythonDict(properties));
}

std::string feedsLine(const std::string& feedsFile) {
  return fmt::format("feeds = dict(np.load({}))\n", pythonQuoted(feedsFile));
}

}  // namespace

std::string_view ortLevelName(Optimization level) {
  switch (level) {
    case Optimization::None: return "ORT_DISABLE_ALL";
    case Optimization::Basic: return "ORT_ENABLE_BASIC";
    case Optimization::Extended: return "ORT_ENABLE_EXTENDED";
    default: return "ORT_ENABLE_ALL";
  }
}

std::string pythonList(const std::vector<std::string>& items) {
  std::vector<std::string> quoted;
  for (const std::string& item : items) quoted.push_back(pythonQuoted(item));
  return '[' + joined(quoted) + ']';
}

std::string onnxRuntimeScript(const ProviderConfig& config, const std::string& modelFile,
                              const std::string& feedsFile) {
  return fmt::format("{}\n{}{}", onnxRuntimeImport, feedsLine(feedsFile),
                     onnxRuntimeLines(config, pythonQuoted(modelFile)));
}

std::string openVinoScript(const ProviderConfig& config, const std::string& modelFile, const std::string& feedsFile) {
  return fmt::format("{}\n{}{}", openVinoImport, feedsLine(feedsFile), openVinoLines(config, pythonQuoted(modelFile)));
}

}  // namespace onnxscope
