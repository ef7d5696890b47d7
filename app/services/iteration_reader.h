#pragma once

#include <mutex>

#include "core/diagnose/analysis.h"
#include "providers/worker/stepper.h"

namespace onnxscope {

// The innermost Loop or Scan in whose body the value is defined; none if there is no such node.
NodeId loopAround(const Model& model, ValueId value);

// Reads what a value in a loop's body holds in a chosen iteration, by stepping there. Its calls block, and take turns.
class IterationReader {
 public:
  IterationReader(std::shared_ptr<Worker> worker, AnalysisPtr analysis, ProviderConfig config)
      : worker_(std::move(worker)), analysis_(std::move(analysis)), config_(std::move(config)) {}

  // Iterations count from 0. A loop inside another is read at the first time that it gets that far.
  Result<Datum> read(ValueId value, int64_t iteration, const Progress& progress);

 private:
  void restart();
  void goToStartOf(NodeId loop, int64_t iteration, const Progress& progress);

  std::shared_ptr<Worker> worker_;
  AnalysisPtr analysis_;
  ProviderConfig config_;
  std::mutex mutex_;
  std::optional<Stepper> stepper_;
  // What was read last. A later iteration of that loop goes on from there.
  NodeId loop_;
  int64_t iteration_ = 0;
};

}  // namespace onnxscope
