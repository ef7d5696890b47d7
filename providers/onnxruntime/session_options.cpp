#include "providers/onnxruntime/session_options.h"

#include "core/base/text.h"
#include "providers/api/runtime_choice.h"
#include "providers/onnxruntime/execution_provider.h"

namespace onnxscope::ort {
namespace {

// A key with a dot is an entry of the session's configuration; the others are the execution provider's.
void applyOptions(Library& library, OrtSessionOptions* session, const ProviderConfig& config) {
  const OrtApi& api = library.api();
  std::map<std::string, std::string> forProvider;
  for (const auto& [key, value] : config.options) {
    if (key == "execution_mode") {
      if (value != "parallel" && value != "sequential") throw Failure("execution_mode is sequential or parallel.");
      library.check(api.SetSessionExecutionMode(session, value == "parallel" ? ORT_PARALLEL : ORT_SEQUENTIAL));
    } else if (isSessionOption(key)) {
      library.check(api.AddSessionConfigEntry(session, key.c_str(), value.c_str()));
    } else {
      forProvider[key] = value;
    }
  }
  if (namesExecutionProvider(config)) {
    appendExecutionProvider(library, session, config, forProvider);
  } else if (!forProvider.empty()) {
    throw Failure(
        fmt::format("ONNX Runtime's CPU provider has no option \"{}\". It takes execution_mode and session "
                    "entries such as session.disable_prepacking.",
                    forProvider.begin()->first));
  }
}

}  // namespace

Owned<OrtSessionOptions> sessionOptions(Library& library, const ProviderConfig& config) {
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

Owned<OrtSessionOptions> nodeSessionOptions(Library& library, ProviderConfig config) {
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
