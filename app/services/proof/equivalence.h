#pragma once

#include <atomic>
#include <future>

#include "app/services/proof.h"

namespace onnxscope {

// For edits that must change nothing, as simplifying must. It compares outputs at several sizes, 1 and 0 among them.
class EquivalenceProver {
 public:
  // Starts to run the original in a process of its own, while the caller makes the edit.
  EquivalenceProver(Worker& worker, ModelPtr original, FeedPlan plan, ProviderConfig config, Progress progress = {});
  ~EquivalenceProver();

  Result<Proof> prove(const ModelPtr& edited);

 private:
  Worker& worker_;
  ProofRequest request_;
  Progress progress_;
  std::atomic<bool> isAbandoned_ = false;
  std::shared_future<std::vector<NamedData>> feeds_;
  std::shared_future<std::vector<RunResult>> originalRuns_;
  std::future<void> workerStart_;
};

}  // namespace onnxscope
