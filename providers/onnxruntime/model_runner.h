#pragma once

#include "providers/api/config.h"
#include "providers/api/run.h"
#include "providers/onnxruntime/session.h"

namespace onnxscope::ort {

// Runs whole models, and keeps the last one loaded.
class ModelRunner {
 public:
  ModelRunner(Library& library, ProviderConfig config) : library_(library), config_(std::move(config)) {}

  RunResult run(const ModelPtr& model, const NamedData& feeds, const RunOptions& options);

 private:
  void load(bool profile);
  void execute(const NamedData& feeds, int repeats, RunResult& result);
  void optimize();
  RunFailure located(RunFailure::Stage stage, std::string message, const NamedData& feeds);
  std::map<NodeId, std::string> placement() const;
  std::vector<KernelTime> profile();

  struct Loaded {
    ModelPtr model;
    ModelPtr named;  // What the runtime gets.
    std::optional<Session> session;
    double seconds = 0;
    std::vector<std::string> log;
    std::optional<ModelPtr> optimized;  // Null if the runtime cannot save it.
    std::vector<std::string> passes;
  };

  Library& library_;
  ProviderConfig config_;
  Loaded loaded_;
};

}  // namespace onnxscope::ort
