#pragma once

#include "app/jobs/job.h"

namespace onnxscope {

// Computes something of a tensor, and returns the function that shows the result.
using ViewWork = std::function<std::function<void()>()>;

// Work on few elements is done at once, so that nothing flickers.
inline void startViewWork(Job& job, int64_t elements, const ViewWork& work) {
  constexpr int64_t fewElements = 200'000;
  job.cancel();
  if (elements <= fewElements) return work()();
  job.start<std::function<void()>>([work](const Progress&) { return work(); },
                                   [](const Result<std::function<void()>>& show) {
                                     if (show) (*show)();
                                   });
}

}  // namespace onnxscope
