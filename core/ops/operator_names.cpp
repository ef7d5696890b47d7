#include "core/ops/operator_names.h"

#include <algorithm>

namespace onnxscope::ops {

std::vector<OperatorName> operatorsIn(std::string_view list) {
  constexpr std::pair<std::string_view, std::string_view> domainsByPrefix[] = {
      {"", ""},
      {"ml:", "ai.onnx.ml"},
      {"ms:", "com.microsoft"},
      {"nchwc:", "com.microsoft.nchwc"},
      {"preview:", "ai.onnx.preview"},
      {"training:", "ai.onnx.preview.training"},
  };
  std::vector<OperatorName> names;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find(' '));
    list.remove_prefix(std::min(name.size() + 1, list.size()));
    const std::string_view prefix = name.substr(0, name.find(':') + 1);
    for (const auto& [candidate, domain] : domainsByPrefix) {
      if (candidate == prefix) names.push_back({domain, name.substr(prefix.size())});
    }
  }
  return names;
}

}  // namespace onnxscope::ops
