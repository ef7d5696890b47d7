#include "providers/eigen/compute/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace onnxscope::eigen {
namespace {

constexpr double leastWorkPerRange = 30'000;
constexpr int rangesPerThread = 4;
constexpr int mostThreads = 256;

thread_local ThreadPool::State* current = nullptr;

// Waking a thread takes longer than many kernels do, and the next kernel is usually near.
void awaitChange(const std::atomic<int>& value, int old) {
  for (int spin = 0; spin < 200 && value == old; ++spin) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

struct Job {
  Job(FunctionRef<void(int64_t, int64_t)> work, int64_t items, int parts) : task(work), count(items), ranges(parts) {}

  // A thread that comes late finds no range left, and so never touches `task`.
  void help() {
    for (int range = taken++; range < ranges; range = taken++) {
      try {
        task(count * range / ranges, count * (range + 1) / ranges);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
      if (++done == ranges) done.notify_one();
    }
  }

  FunctionRef<void(int64_t, int64_t)> task;
  int64_t count;
  int ranges;
  std::atomic<int> taken = 0;
  std::atomic<int> done = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
};

struct ThreadPool::State {
  // A null job ends the workers.
  void announce(std::shared_ptr<Job> next) {
    {
      const std::scoped_lock lock(mutex);
      job = std::move(next);
    }
    ++announcements;
    announcements.notify_all();
  }

  void work() {
    for (int seen = 0;;) {
      awaitChange(announcements, seen);
      seen = announcements;
      std::unique_lock lock(mutex);
      const std::shared_ptr<Job> mine = job;
      lock.unlock();
      if (!mine) return;
      mine->help();
    }
  }

  void run(const std::shared_ptr<Job>& next) {
    while (std::ssize(workers) < threads - 1) workers.emplace_back([this] { work(); });
    announce(next);
    current = nullptr;
    next->help();
    current = this;
    for (int done = next->done; done < next->ranges; done = next->done) awaitChange(next->done, done);
    if (next->failure) std::rethrow_exception(next->failure);
  }

  int threads = 1;
  State* previous = nullptr;
  std::vector<std::thread> workers;
  std::mutex mutex;
  std::shared_ptr<Job> job;
  std::atomic<int> announcements = 0;
};

ThreadPool::ThreadPool(int threads) : state_(std::make_unique<State>()) {
  static const int cores = static_cast<int>(std::thread::hardware_concurrency());
  state_->threads = std::clamp(threads > 0 ? threads : cores, 1, mostThreads);
  state_->previous = std::exchange(current, state_.get());
}

ThreadPool::~ThreadPool() {
  current = state_->previous;
  state_->announce(nullptr);
  for (std::thread& worker : state_->workers) worker.join();
}

int threadCount() { return current ? current->threads : 1; }

void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> task) {
  if (count <= 0) return;
  const auto items = static_cast<double>(count);
  const double ranges = std::min({items, items * static_cast<double>(cost) / leastWorkPerRange,
                                  static_cast<double>(threadCount() * rangesPerThread)});
  if (ranges < 2 || threadCount() == 1) return task(0, count);
  current->run(std::make_shared<Job>(task, count, static_cast<int>(ranges)));
}

}  // namespace onnxscope::eigen
