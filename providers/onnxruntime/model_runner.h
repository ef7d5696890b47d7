#pragma once

#include "providers/api/provider.h"
#include "providers/onnxruntime/session.h"

namespace onnxscope::ort {

// Runs a whole model.
class ModelRunner final : public ModelSession {
 public:
  ModelRunner(Library& library, ProviderConfig config, ModelPtr model);

  Result<RunResult> run(const NamedData& feeds, const RunOptions& options) override;
  Result<ModelPtr> optimizedModel() override;

 private:
  void load(bool profile);
  void execute(const NamedData& feeds, int repeats, RunResult& result);
  Result<ModelPtr> optimize();
  RunFailure located(RunFailure::Stage stage, std::string message, const NamedData& feeds);
  void findPlacement(const std::vector<LogLine>& log);
  std::vector<KernelTime> profile();

  Library& library_;
  ProviderConfig config_;
  ModelPtr model_;
  ModelPtr named_;  // What the runtime gets.
  std::optional<Session> session_;
  double loadSeconds_ = 0;
  std::vector<std::string> loadLog_;
  std::map<NodeId, std::string> placement_;
  std::map<NodeId, std::string> fallbackReasons_;
  std::optional<Result<ModelPtr>> optimized_;
  std::vector<std::string> passes_;
};

// Refuses a node that holds or names machine code or a plug-in, which an execution provider would load.
Result<> checkNotPrecompiled(const Node& node);
Result<> checkNotPrecompiled(const Model& model);

}  // namespace onnxscope::ort
