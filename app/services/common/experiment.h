#pragma once

#include "app/services/common/tolerances.h"
#include "core/base/guarded.h"
#include "core/model/model.h"
#include "core/shapes/shapes.h"
#include "core/tensor/difference.h"
#include "providers/worker/stepper.h"

namespace onnxscope {

// Runs for the tools that run a model many times. Random operators are seeded, the tool's own stage stays on show, and
// a run that cannot be tried throws its Error.
class Experiment {
 public:
  Experiment(Worker& worker, const Progress& progress) : worker_(worker), progress_(progress) {}

  void report(std::string_view stage, double fraction = -1) const;
  Progress quiet() const { return {.isCancelled = progress_.isCancelled}; }

  RunResult run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config,
                bool keepOptimizedModel = false) const;
  // Stepped to the end, or to the node that fails.
  std::unique_ptr<Stepper> step(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config) const;
  // Nothing where the call failed for another reason than being cancelled.
  template <class T>
  static std::optional<T> optional(Result<T> result) {
    if (!result && result.error().cancelled) throw result.error();
    return result ? std::optional(std::move(*result)) : std::nullopt;
  }

  Tolerances tolerancesOf(const Model& model, const ProviderConfig& config) const;

 private:
  Worker& worker_;
  const Progress& progress_;
};

// "logits: 3 of 64 elements differ…" for the first output that does; empty when all agree.
std::string firstDifference(const NamedData& expected, const NamedData& actual, double tolerance);

}  // namespace onnxscope
