#include "providers/api/capabilities.h"

#include <algorithm>

#include "providers/api/python_scripts.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {

const std::vector<Capabilities>& allCapabilities() {
  static const std::vector<Capabilities> all{
      {.provider = "onnxruntime",
       .title = "ONNX Runtime",
       .secondOpinion = "eigen",
       .hasDevices = true,
       .hasOptimizer = true,
       .isReference = true,
       .profilerRecordsEveryCall = true,
       .loadsNodesAlone = true,
       .libraryName = "libonnxruntime.so",
       .exampleOption = "session.disable_prepacking=1",
       .pythonScript = onnxRuntimeScript},
      {.provider = "openvino",
       .title = "OpenVINO",
       .secondOpinion = "eigen",
       .hasDevices = true,
       .libraryName = "libopenvino_c.so",
       .exampleOption = "PERFORMANCE_HINT=LATENCY",
       .pythonScript = openVinoScript},
      {.provider = "eigen",
       .title = "Eigen",
       .secondOpinion = "onnxruntime",
       .borrowsOperators = true,
       .isReference = true,
       .libraryName = "libonnxruntime.so"},
      {.provider = "tensorrt",
       .title = "TensorRT",
       .secondOpinion = "onnxruntime",
       .isInPython = true,
       .needsSizeProfile = true,
       .exampleOption = "time_limit=3600"},
      {.provider = "opencv",
       .title = "OpenCV",
       .secondOpinion = "onnxruntime",
       .isInPython = true,
       .exampleOption = "time_limit=3600"},
  };
  return all;
}

const Capabilities& capabilitiesOf(const ProviderConfig& config) {
  static const Capabilities none;
  static const Capabilities script{.provider = "python",
                                   .title = "Python script",
                                   .secondOpinion = "onnxruntime",
                                   .hasDevices = true,
                                   .isInPython = true,
                                   .exampleOption = "time_limit=3600"};
  if (config.provider == script.provider) return script;
  const auto found = std::ranges::find(allCapabilities(), config.provider, &Capabilities::provider);
  return found == allCapabilities().end() ? none : *found;
}

bool isTarget(const ProviderConfig& config) {
  return !capabilitiesOf(config).isReference || namesExecutionProvider(config);
}

const std::vector<ProviderInfo>& knownProviders() {
  static const std::vector<ProviderInfo> infos = [] {
    std::vector<ProviderInfo> list;
    for (const Capabilities& known : allCapabilities()) {
      list.push_back({.provider = std::string(known.provider), .traits = {.name = std::string(known.title)}});
    }
    return list;
  }();
  return infos;
}

}  // namespace onnxscope
