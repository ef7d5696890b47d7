#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/model/runtime_traits.h"

namespace onnxscope {

enum class Optimization { Default, None, Basic, Extended, All };

// Which runtime runs a model, and how.
struct ProviderConfig {
  std::string provider = "onnxruntime";  // One of allCapabilities().
  // An execution provider, an OpenVINO device or the script of a provider in Python. Empty for the CPU.
  std::string device;
  Optimization optimization = Optimization::Default;
  int threads = 0;  // 0 leaves it to the runtime.
  std::map<std::string, std::string> options;
  std::string runtimeLibrary;
  std::string customOpLibrary;
  std::string providerLibrary;  // A plugin execution provider of ONNX Runtime.
  std::vector<std::string> disabledPasses;
  bool fallback = true;  // eigen borrows the operators that it lacks from ONNX Runtime.

  // "onnxruntime:CUDA".
  std::string spec() const;
  bool operator==(const ProviderConfig&) const = default;
};

// Sets the provider and the device from "NAME" or "NAME:DEVICE".
Result<ProviderConfig> withProviderSpec(ProviderConfig config, std::string_view spec);
std::string_view optimizationName(Optimization level);

struct ProviderInfo {
  std::string provider;
  RuntimeTraits traits;
  std::vector<std::string> devices;  // Besides the default.
  std::string library;
  std::string unavailable;  // Why it cannot be used; empty when it can.
  // Devices that are installed but do not load, each with what is missing.
  std::map<std::string, std::string> missingDevices;
  bool onlyBuilds = false;  // It tells whether it accepts a model, and cannot run one.
};

}  // namespace onnxscope
