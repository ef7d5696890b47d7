#pragma once

#include <string_view>
#include <vector>

namespace onnxscope::ops {

struct OperatorName {
  std::string_view domain;
  std::string_view opType;
};

// Reads names that are separated by spaces. Those outside ai.onnx have a prefix: "ml:" for ai.onnx.ml, "ms:" for
// com.microsoft, "nchwc:" for com.microsoft.nchwc, "preview:" and "training:" for ai.onnx.preview and its training.
std::vector<OperatorName> operatorsIn(std::string_view list);

}  // namespace onnxscope::ops
