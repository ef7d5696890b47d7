#pragma once

#include "providers/api/config.h"

// What follows from a ProviderConfig about the library and the device that it chooses.
namespace onnxscope {

// As ProviderConfig::runtimeLibrary: the one that comes with onnxscope, even if the user's Python has another.
inline constexpr std::string_view bundledLibrary = "bundled";
// As ProviderConfig::device: whichever execution provider ProviderConfig::providerLibrary brings.
inline constexpr std::string_view pluginDevice = "plugin";
// In RunResult::placement.
inline constexpr std::string_view cpuProvider = "CPU";

// Only its letters and digits, in lower case: "NvTensorRTRTX" and "nv_tensorrt_rtx" are one name.
std::string deviceKey(std::string_view name);

bool takesExecutionProviders(const ProviderConfig& config);
// Other than the CPU's.
bool namesExecutionProvider(const ProviderConfig& config);
// Whether one of ProviderConfig::options is for ONNX Runtime's session, and not for its execution provider.
bool isSessionOption(std::string_view key);
// Whether one of RunResult::fallbackReasons says that the provider could run the node, but the CPU is quicker.
bool isKeptOnCpuByChoice(std::string_view reason);

// For work that is about a rewrite of the model and not about a runtime, which an old ONNX Runtime in the user's Python
// must not stand in the way of. A library or a device that they have named stays.
ProviderConfig preferringBundled(ProviderConfig config);

// Whether products and convolutions of float32 may round their factors to the 10 bits of TF32.
bool mayUseTf32(const ProviderConfig& config);

}  // namespace onnxscope
