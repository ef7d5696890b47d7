#pragma once

#include <functional>

#include "core/base/result.h"
#include "core/model/ids.h"

namespace onnxscope {

// One undo step. It leaves the stored shapes true to the edited graph.
struct Edit {
  std::string title;  // Starts with its verb: "Rename axis 1 of encoder_output".
  std::function<Result<ModelPtr>(const ModelPtr&)> apply;
};

}  // namespace onnxscope
