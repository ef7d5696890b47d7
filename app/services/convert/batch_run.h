#pragma once

#include <set>

#include "app/services/common/measurement.h"
#include "core/shapes/shapes.h"
#include "providers/worker/worker.h"

namespace onnxscope::convert {

// Runs of one model on many feeds. One that would take too much memory is cut into parts, which run one after another.
struct BatchRun {
  ModelPtr model;
  ProviderConfig config;
  std::string stage;  // For the progress.
  size_t count = 0;
  std::function<NamedData(size_t)> feeds;
  std::function<void(size_t, const NamedData& feeds, const NamedData& outputs)> finish;

  // `watch` gets each of these on each run that computes it; of a value in a loop, the last.
  std::vector<ValueId> watched;
  std::function<void(ValueId, const Tensor&)> watch;
  // One node at a time, so that every float16 result is really rounded. A whole run on a CPU computes in float32.
  bool steps = false;
  bool isTimed = false;
};

// Its accuracy is left to whoever has the outputs to hold the runs against.
struct BatchOutcome : Measurement {
  double seconds = 0;
  std::set<NodeId> madeNonFinite;  // When stepping: the nodes that made NaN or Inf out of finite numbers.
  size_t parts = 1;
};

// Throws an Error if a run cannot be tried, or when cancelled.
BatchOutcome runBatch(Worker& worker, const BatchRun& batch, const Progress& progress);

// The sizes of everything, as numbers. Throws when cancelled.
ShapesPtr shapesForFeeds(const Model& model, const NamedData& feeds, const Progress& progress);

}  // namespace onnxscope::convert
