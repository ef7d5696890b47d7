#pragma once

#include "core/base/result.h"
#include "providers/api/run.h"

namespace onnxscope {

// Thrown when a node cannot run. The interpreter catches it and adds the node.
struct Fault {
  std::string message;
  ValueId value;
  RunFailure::Stage stage = RunFailure::Stage::Run;
};

template <class T>
T orFault(Result<T> result) {
  if (!result) throw Fault{result.error().message};
  return *std::move(result);
}

}  // namespace onnxscope
