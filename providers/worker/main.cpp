#include "providers/api/capabilities.h"
#include "providers/api/runtime_choice.h"
#include "providers/eigen/eigen_provider.h"
#include "providers/onnxruntime/onnxruntime_provider.h"
#include "providers/openvino/openvino_provider.h"
#include "providers/python/python_provider.h"
#include "providers/worker/server.h"

namespace onnxscope {
namespace {

Result<std::unique_ptr<Provider>> makeProvider(const ProviderConfig& config) {
  if (config.provider == "onnxruntime") return makeOnnxRuntimeProvider(config);
  if (config.provider == "openvino") return makeOpenVinoProvider(config);
  if (capabilitiesOf(config).isInPython) return makePythonProvider(config);
  if (config.provider != "eigen") return fail("There is no provider \"{}\".", config.provider);
  // A second opinion does not turn on what the user's Python has installed.
  const std::string library = config.runtimeLibrary.empty() ? std::string(bundledLibrary) : config.runtimeLibrary;
  const ProviderConfig lender{
      .threads = config.threads, .runtimeLibrary = library, .customOpLibrary = config.customOpLibrary};
  return makeEigenProvider(config, [lender] { return makeOnnxRuntimeProvider(lender); });
}

}  // namespace
}  // namespace onnxscope

int main(int argc, char** argv) { return onnxscope::serve(argc, argv, onnxscope::makeProvider); }
