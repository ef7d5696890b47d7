#pragma once

#include "core/base/progress.h"
#include "providers/api/config.h"
#include "providers/api/run.h"

namespace onnxscope {

// The child process in which runtimes live, started on demand and again after it dies. Calls block, may come from any
// thread, and are served one at a time. Cancelling one kills the process.
class Worker {
 public:
  struct Connection;

  Worker();
  ~Worker();

  // Loads only that provider's library.
  Result<ProviderInfo> describe(const ProviderConfig& config, const Progress& progress = {});
  // Every provider, the unavailable ones with their reason, and of execution providers only those that load as devices.
  // `config` supplies the user's own libraries.
  std::vector<ProviderInfo> describeAll(const ProviderConfig& config = {}, const Progress& progress = {});

  // A runtime that crashes is a RunFailure.
  Result<RunResult> run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                        const RunOptions& options = {}, const Progress& progress = {});

  // The graph that the runtime would run in place of the model, for a provider with Capabilities::hasOptimizer.
  // Nothing is run. Its external data lies beside the model's file.
  Result<ModelPtr> optimizedModel(const ModelPtr& model, const ProviderConfig& config, const Progress& progress = {});

  // 0 while there is no process.
  int processId() const;
  Connection& connection() { return *connection_; }

 private:
  std::unique_ptr<Connection> connection_;
};

}  // namespace onnxscope
