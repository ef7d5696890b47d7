#pragma once

#include <cstdint>
#include <memory>

#include "providers/eigen/compute/function_ref.h"

namespace onnxscope::eigen {

// While it exists, parallelFor on the thread that made it uses its threads. They start when first needed.
class ThreadPool {
 public:
  struct State;

  // 0 is one per core.
  explicit ThreadPool(int threads);
  ~ThreadPool();

 private:
  std::unique_ptr<State> state_;
};

// How many threads parallelFor may use here: 1 inside another parallelFor.
int threadCount();

// Calls `task(begin, end)` on ranges that cover [0, count). `cost` is the rough number of operations per item; little
// work stays on this thread. Rethrows what a task throws.
void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> task);

}  // namespace onnxscope::eigen
