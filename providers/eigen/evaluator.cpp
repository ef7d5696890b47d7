#include "providers/eigen/evaluator.h"

#include "core/model/load.h"
#include "providers/eigen/eigen_provider.h"

namespace onnxscope::eigen {

Result<std::vector<Datum>> evaluate(const Node& node, int64_t opset, std::span<const Datum> inputs) {
  static const ModelPtr withoutFunctions = parseModelText("<ir_version: 10> empty () => () {}").value();
  thread_local const std::unique_ptr<Provider> provider = makeEigenProvider({.threads = 1, .fallback = false});
  return provider->runNode(*withoutFunctions, node, opset, inputs);
}

}  // namespace onnxscope::eigen
