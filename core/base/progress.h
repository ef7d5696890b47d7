#pragma once

#include <functional>
#include <string_view>

namespace onnxscope {

// How long work reports where it is, and learns that it is no longer wanted. The default does neither.
struct Progress {
  std::function<bool()> isCancelled;
  std::function<void(std::string_view stage, double fraction)> listener;

  bool cancelled() const { return isCancelled && isCancelled(); }

  // A negative fraction means that the length of the stage is unknown.
  void report(std::string_view stage, double fraction = -1) const {
    if (listener) listener(stage, fraction);
  }
};

}  // namespace onnxscope
