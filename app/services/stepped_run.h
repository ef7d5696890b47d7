#pragma once

#include <mutex>

#include "core/diagnose/analysis.h"
#include "providers/worker/stepper.h"

namespace onnxscope {

// Where stepping has come to.
struct Pause {
  StepState state;
  std::string disagreement;       // When a shape differs: which, and how.
  std::vector<NodeId> nonFinite;  // The nodes so far that made NaN or Inf out of inputs that held none.

  // It is about the node that ran last, and not the next.
  bool isAfterNode() const {
    return state.reason == StepState::Reason::NonFinite || state.reason == StepState::Reason::ShapeDiffers;
  }
};

// The frames that the pause is about. One after the last node of a loop's body is about the pass that has just ended,
// though execution has begun the next.
std::vector<StepFrame> framesOfPause(const Model& model, const Pause& pause);
// Which pass gave a value in the body of a running loop what it holds now; nothing for any other value.
std::optional<int64_t> iterationOf(const Model& model, const StepState& state, ValueId id);

// A Stepper on an analysis's feeds, for jobs: its calls block, and take turns.
class SteppedRun {
 public:
  SteppedRun(std::shared_ptr<Worker> worker, AnalysisPtr analysis, ProviderConfig config)
      : worker_(std::move(worker)), analysis_(std::move(analysis)), config_(std::move(config)) {}

  // The first command may only pause before the first node, as in any debugger.
  Result<Pause> advance(StepCommand command, bool breakOnShapes, const Progress& progress);
  // What has been computed so far.
  Result<Datum> value(ValueId id, const Progress& progress);
  // Goes on until the value has been computed. One in a subgraph is that of its last pass, or of the one that fails.
  Result<Datum> reach(ValueId id, const Progress& progress);

  const AnalysisPtr& analysis() const { return analysis_; }

 private:
  Result<> start();
  Result<> inferShapesOnFeeds(const Progress& progress);
  std::string disagreement() const;

  std::shared_ptr<Worker> worker_;
  AnalysisPtr analysis_;
  ProviderConfig config_;
  std::mutex mutex_;
  std::optional<Stepper> stepper_;
  bool hasAdvanced_ = false;
  std::optional<std::map<ValueId, Dims>> inferred_;
};

}  // namespace onnxscope
