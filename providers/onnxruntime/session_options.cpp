#include "providers/onnxruntime/session_options.h"

#include <strings.h>

#include <algorithm>

#include "core/base/text.h"

namespace onnxscope::ort {
namespace {

struct ProviderOptions {
  std::vector<const char*> keys;
  std::vector<const char*> values;
};

// The library's own spelling of an execution provider.
std::string executionProviderFor(const Library& library, const std::string& device) {
  const std::vector<std::string> available = library.executionProviders();
  const std::string wanted = shortProviderName(device);
  for (const std::string& name : available) {
    if (strcasecmp(name.c_str(), wanted.c_str()) == 0) return name;
  }
  throw Failure(
      fmt::format("ONNX Runtime {} has no execution provider \"{}\", only {}. Load a build that has it with "
                  "--runtime-library.",
                  library.version(), device, listed(available, "and", available.size())));
}

void appendExecutionProvider(const Library& library, OrtSessionOptions* session, const std::string& name,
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
    appendExecutionProvider(library, session, "CUDA", {});  // For what TensorRT leaves, as its manual advises.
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

// A key with a dot is an entry of the session's configuration; the others are the execution provider's.
void applyOptions(const Library& library, OrtSessionOptions* session, const ProviderConfig& config) {
  const OrtApi& api = library.api();
  ProviderOptions forProvider;
  for (const auto& [key, value] : config.options) {
    if (key == "execution_mode") {
      if (value != "parallel" && value != "sequential") throw Failure("execution_mode is sequential or parallel.");
      library.check(api.SetSessionExecutionMode(session, value == "parallel" ? ORT_PARALLEL : ORT_SEQUENTIAL));
    } else if (key.find('.') != std::string::npos) {
      library.check(api.AddSessionConfigEntry(session, key.c_str(), value.c_str()));
    } else {
      forProvider.keys.push_back(key.c_str());
      forProvider.values.push_back(value.c_str());
    }
  }
  const std::string name = config.device.empty() ? "CPU" : executionProviderFor(library, config.device);
  if (name != "CPU") {
    appendExecutionProvider(library, session, name, forProvider);
  } else if (!forProvider.keys.empty()) {
    throw Failure(
        fmt::format("ONNX Runtime's CPU provider has no option \"{}\". It takes execution_mode and session "
                    "entries such as session.disable_prepacking.",
                    forProvider.keys.front()));
  }
}

}  // namespace

Owned<OrtSessionOptions> sessionOptions(const Library& library, const ProviderConfig& config) {
  const OrtApi& api = library.api();
  auto options = library.create(api.ReleaseSessionOptions, api.CreateSessionOptions);
  const auto configure = [&](const char* key, const std::string& value) {
    library.check(api.AddSessionConfigEntry(options.get(), key, value.c_str()));
  };
  configure("session.load_model_format", "ONNX");  // Whatever the file is called.
  if (config.optimization != Optimization::Default) {
    constexpr GraphOptimizationLevel levels[] = {ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED,
                                                 ORT_ENABLE_ALL};
    library.check(
        api.SetSessionGraphOptimizationLevel(options.get(), levels[static_cast<int>(config.optimization) - 1]));
  }
  if (config.threads > 0) library.check(api.SetIntraOpNumThreads(options.get(), config.threads));
  if (!config.disabledPasses.empty()) {
    library.needRelease(18, "Turning off a pass");
    configure("optimization.disable_specified_optimizers", joined(config.disabledPasses, ";"));
  }
  if (!config.device.empty()) configure("session.record_ep_graph_assignment_info", "1");
  if (!config.customOpLibrary.empty()) {
    library.needRelease(14, "A custom operator library");
    library.check(api.RegisterCustomOpsLibrary_V2(options.get(), config.customOpLibrary.c_str()));
  }
  applyOptions(library, options.get(), config);
  return options;
}

Owned<OrtSessionOptions> nodeSessionOptions(const Library& library, ProviderConfig config) {
  const OrtApi& api = library.api();
  config.optimization = Optimization::None;
  config.options.erase("execution_mode");
  config.options["session.intra_op.allow_spinning"] = "0";
  auto options = sessionOptions(library, config);
  if (config.threads == 0) library.check(api.DisablePerSessionThreads(options.get()));
  library.check(api.DisableCpuMemArena(options.get()));
  library.check(api.DisableMemPattern(options.get()));
  library.check(api.SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL));
  return options;
}

}  // namespace onnxscope::ort
