#pragma once

#include <cstdint>
#include <string>

namespace onnxscope {

// What the checks need to know about the runtime that a model is meant for.
struct RuntimeTraits {
  std::string name;  // "ONNX Runtime".
  std::string version;
  int64_t newestIrVersion = 0;  // 0 when there is no known limit; likewise the opset, which is ai.onnx's.
  int64_t newestOpset = 0;
  bool needsInputRanks = false;
  bool needsUniqueNodeNames = false;
  // It plans buffers and folds Shape nodes on the symbols and shapes that the file stores.
  bool trustsStoredShapes = false;
  bool hasContribOperators = false;  // Those of com.microsoft and ONNX Runtime's other domains.

  bool operator==(const RuntimeTraits&) const = default;
};

}  // namespace onnxscope
