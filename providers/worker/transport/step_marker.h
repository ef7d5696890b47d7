#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace onnxscope {

// Where stepping is, in the page that both processes share: it shows progress, and the node that a runtime crashed in.
struct StepMarker {
  std::atomic<int32_t> node;
  std::atomic<int64_t> position;
  std::atomic<float> fraction;

  static StepMarker& in(std::byte* sharedPage) { return *reinterpret_cast<StepMarker*>(sharedPage); }
};

}  // namespace onnxscope
