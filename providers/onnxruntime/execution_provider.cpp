#include "providers/onnxruntime/execution_provider.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/base/text.h"
#include "core/platform/python.h"
#include "providers/api/runtime_choice.h"
#include "providers/onnxruntime/packages.h"

namespace onnxscope::ort {
namespace {

using EpDevices = std::vector<const OrtEpDevice*>;

struct ProviderOptions {
  explicit ProviderOptions(const std::map<std::string, std::string>& options) {
    for (const auto& [key, value] : options) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
  }

  std::vector<const char*> keys;
  std::vector<const char*> values;
};

void appendBuiltIn(const Library& library, OrtSessionOptions* session, const std::string& name,
                   const ProviderOptions& options) {
  const OrtApi& api = library.api();
  const auto& [keys, values] = options;
  const auto appendWithStruct = [&](auto create, auto update, auto append, auto release) {
    const auto settings = library.create(release, create);
    library.check(update(settings.get(), options.keys.data(), options.values.data(), options.keys.size()));
    library.check(append(session, settings.get()));
  };
  if (name == "CUDA") {
    appendWithStruct(api.CreateCUDAProviderOptions, api.UpdateCUDAProviderOptions,
                     api.SessionOptionsAppendExecutionProvider_CUDA_V2, api.ReleaseCUDAProviderOptions);
  } else if (name == "Tensorrt") {
    appendWithStruct(api.CreateTensorRTProviderOptions, api.UpdateTensorRTProviderOptions,
                     api.SessionOptionsAppendExecutionProvider_TensorRT_V2, api.ReleaseTensorRTProviderOptions);
    appendBuiltIn(library, session, "CUDA", ProviderOptions({}));  // For what TensorRT leaves, as its manual advises.
  } else if (name == "ROCM") {
    library.needRelease(16, name);
    appendWithStruct(api.CreateROCMProviderOptions, api.UpdateROCMProviderOptions,
                     api.SessionOptionsAppendExecutionProvider_ROCM, api.ReleaseROCMProviderOptions);
  } else if (name == "Dnnl") {
    library.needRelease(15, name);
    appendWithStruct(api.CreateDnnlProviderOptions, api.UpdateDnnlProviderOptions,
                     api.SessionOptionsAppendExecutionProvider_Dnnl, api.ReleaseDnnlProviderOptions);
  } else if (name == "OpenVINO") {
    library.needRelease(17, name);
    library.check(
        api.SessionOptionsAppendExecutionProvider_OpenVINO_V2(session, keys.data(), values.data(), keys.size()));
  } else {
    const std::string known = name == "Xnnpack" ? "XNNPACK" : name == "WebGpu" ? "WebGPU" : name;
    library.check(
        api.SessionOptionsAppendExecutionProvider(session, known.c_str(), keys.data(), values.data(), keys.size()));
  }
}

EpDevices allEpDevices(const Library& library) {
  const OrtEpDevice* const* devices = nullptr;
  const auto count = library.get<size_t>(library.api().GetEpDevices, library.environment(), &devices);
  return {devices, devices + count};
}

// The devices that the plugin offers. It is registered once, and stays.
const EpDevices& devicesOfPlugin(const Library& library, const std::string& path) {
  static std::map<std::pair<const Library*, std::string>, EpDevices> registered;
  if (const auto known = registered.find({&library, path}); known != registered.end()) return known->second;
  library.needRelease(23, "A plugin execution provider");
  const EpDevices before = allEpDevices(library);
  const std::string name = fmt::format("plugin{}", registered.size());
  for (bool isRegistered = false; !isRegistered;) {
    try {
      library.check(library.api().RegisterExecutionProviderLibrary(library.environment(), name.c_str(), path.c_str()));
      isRegistered = true;
    } catch (const Failure& failure) {
      if (!packages::loadMissingLibrary(failure.what(), std::filesystem::path(path).parent_path())) throw;
    }
  }
  EpDevices added = allEpDevices(library);
  std::erase_if(added, [&](const OrtEpDevice* device) { return std::ranges::count(before, device) > 0; });
  return registered[{&library, path}] = added;
}

std::string providerNameOf(const Library& library, const OrtEpDevice* device) {
  return shortProviderName(library.api().EpDevice_EpName(device));
}

std::string hardwareOf(const Library& library, const OrtEpDevice* device) {
  const OrtHardwareDeviceType type = library.api().HardwareDevice_Type(library.api().EpDevice_Device(device));
  return type == OrtHardwareDeviceType_CPU ? "CPU" : type == OrtHardwareDeviceType_GPU ? "GPU" : "NPU";
}

// The runtime would only say that the file has no GetProvider.
std::string plainPluginFailure(const std::string& path, const std::string& message) {
  if (!std::filesystem::exists(path)) return fmt::format("there is no file {}", path);
  if (message.find("CreateEpFactories") == std::string::npos) return message;
  return fmt::format("{} is not a plugin execution provider: it has no CreateEpFactories", path);
}

std::string noDeviceText(const std::string& path) {
  const std::string key = deviceKey(std::filesystem::path(path).filename().string());
  const std::string text = "its plugin loads, but finds no device that it supports on this machine";
  if (key.find("openvino") != std::string::npos) return text + ". It is made for Intel's processors";
  if (key.find("webgpu") == std::string::npos) return text;
  return text + ". It needs a GPU and Vulkan, or ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1 and a software driver";
}

// The first of that name, or of any name for pluginDevice. Null if it has only others.
const OrtEpDevice* pluginDeviceFor(const Library& library, const std::string& path, const std::string& name,
                                   const std::string& hardware) {
  EpDevices devices;
  try {
    devices = devicesOfPlugin(library, path);
  } catch (const Failure& failure) {
    throw Failure(plainPluginFailure(path, failure.what()));
  }
  if (devices.empty()) throw Failure(noDeviceText(path));
  std::erase_if(devices, [&](const OrtEpDevice* device) {
    return name != pluginDevice && deviceKey(providerNameOf(library, device)) != deviceKey(name);
  });
  std::vector<std::string> others;
  for (const OrtEpDevice* device : devices) {
    if (hardware.empty() || deviceKey(hardwareOf(library, device)) == deviceKey(hardware)) return device;
    others.push_back(hardwareOf(library, device));
  }
  if (others.empty()) return nullptr;
  throw Failure(fmt::format("it has no device_type {} here, only {}", hardware, listed(others)));
}

// False if the plugin has no execution provider of that name.
bool appendPlugin(const Library& library, OrtSessionOptions* session, const std::string& path, const std::string& name,
                  std::map<std::string, std::string> options) {
  const auto hardware = options.extract("device_type");
  const OrtEpDevice* device = pluginDeviceFor(library, path, name, hardware ? hardware.mapped() : "");
  if (device == nullptr) return false;
  const auto [keys, values] = ProviderOptions(options);
  library.check(library.api().SessionOptionsAppendExecutionProvider_V2(session, library.environment(), &device, 1,
                                                                       keys.data(), values.data(), keys.size()));
  return true;
}

bool appendIfFound(const Library& library, OrtSessionOptions* session, const ProviderConfig& config,
                   const std::map<std::string, std::string>& options) {
  const std::string key = deviceKey(config.device);
  if (key == "cuda" || key.find("tensorrt") != std::string::npos) packages::loadNvidiaLibraries();
  if (!config.providerLibrary.empty() && appendPlugin(library, session, config.providerLibrary, config.device, options))
    return true;
  for (const std::string& name : library.executionProviders()) {
    if (deviceKey(name) != key) continue;
    appendBuiltIn(library, session, name, ProviderOptions(options));
    return true;
  }
  // One plugin may bring OpenVINO and OpenVINO.AUTO.
  return std::ranges::any_of(packages::plugins(), [&](const auto& plugin) {
    const auto& [name, path] = plugin;
    if (!key.starts_with(deviceKey(name))) return false;
    return appendPlugin(library, session, path, key == deviceKey(name) ? std::string(pluginDevice) : config.device,
                        options);
  });
}

}  // namespace

Library& libraryFor(const ProviderConfig& config) {
  if (config.runtimeLibrary == bundledLibrary) return Library::load({});
  if (!config.runtimeLibrary.empty()) return Library::load(config.runtimeLibrary);
  try {
    return Library::load(packages::runtimeLibrary(config.providerLibrary));
  } catch (const Failure&) {
    return Library::load({});
  }
}

std::vector<std::string> executionProviderNames(const Library& library, const ProviderConfig& config) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (name != cpuProvider && std::ranges::count(names, deviceKey(name), deviceKey) == 0) names.push_back(name);
  };
  if (!config.providerLibrary.empty()) {
    try {
      for (const OrtEpDevice* device : devicesOfPlugin(library, config.providerLibrary))
        add(providerNameOf(library, device));
    } catch (const Failure&) {
      names.clear();
    }
    // Choosing it tells why it has no name.
    if (names.empty()) add(std::string(pluginDevice));
  }
  for (const std::string& name : library.executionProviders()) add(name);
  for (const auto& [name, path] : packages::plugins()) add(name);
  return names;
}

void appendExecutionProvider(Library& library, OrtSessionOptions* session, const ProviderConfig& config,
                             const std::map<std::string, std::string>& options) {
  library.takeLog();
  try {
    if (appendIfFound(library, session, config, options)) return;
  } catch (const Failure& failure) {
    throw unusableProvider(library, config.device, failure.what());
  }
  std::vector<std::string> names = executionProviderNames(library, config);
  names.emplace_back(cpuProvider);
  const Result<std::string> python = userPython();
  const std::string advice = namedPython().empty() ? "Name a Python that has its package with --python"
                             : python              ? fmt::format("Install its package for {}", *python)
                                      : python.error().message + ". Name a Python that has its package with --python";
  throw Failure(
      fmt::format("ONNX Runtime {} has no execution provider \"{}\", only {}. {}, its plugin with "
                  "--provider-library, or a build that has it with --runtime-library.",
                  library.version(), config.device, listed(names, "and", names.size()), advice));
}

Failure unusableProvider(Library& library, const std::string& name, std::string_view message) {
  std::string missing = packages::missingLibraryIn(message);
  for (const LogLine& line : library.takeLog()) {
    if (missing.empty()) missing = packages::missingLibraryIn(line.text);
  }
  std::string reason(message);
  if (missing.starts_with("libcuda.so") || missing.starts_with("libnvidia-")) {
    reason = fmt::format("{} is missing, which comes with the driver of an NVIDIA GPU", missing);
  } else if (!missing.empty()) {
    reason = fmt::format("{} is missing", missing);
  } else if (message.find("invalid ort_version_supported") != std::string_view::npos) {
    reason = fmt::format("it was made for a later ONNX Runtime, which {} refuses. Name another with --runtime-library",
                         library.version());
  }
  if (!reason.ends_with('.')) reason += '.';
  return Failure(fmt::format("{} cannot be used: {}", name == pluginDevice ? "The plugin" : name, reason));
}

}  // namespace onnxscope::ort
