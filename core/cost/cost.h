#pragma once

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/layout/short_names.h"

// What one run of a model takes in weights, arithmetic and memory, worked out from its shapes.
namespace onnxscope {

// Figures are doubles, since a file may claim sizes whose product no integer holds.
struct Cost {
  double parameters = 0;
  double multiplyAdds = 0;     // In matrix products, convolutions, attention and recurrent layers.
  double activationBytes = 0;  // Of the tensors that are written. A view, such as a Reshape, writes none.
  int64_t uncountedNodes = 0;  // Left out of the multiply-adds, since their sizes or their operators are unknown.
  int64_t unsizedTensors = 0;  // Left out of the bytes.

  Cost& operator+=(const Cost& other);
};

// The most that is held at once if nodes run in order and each tensor is freed after its last reader. It includes the
// model's inputs and outputs, and no weights.
struct PeakMemory {
  double bytes = 0;
  NodeId node;                   // It is running then.
  std::vector<ValueId> tensors;  // Those that are held, the largest first.
};

struct CacheGrowth {
  double bytesPerToken = 0;  // For all rows of the batch.
  std::vector<Place> axes;   // The axis that grows, of each input that is a cache.
};

struct ModelCost {
  ModelPtr model;
  ShapesPtr symbolic;
  Sizes sizes;
  layout::ShortNames names;  // Of the symbols, as the canvas has them.
  // By node. One with subgraphs has their cost: an If that of its dearer branch, and a loop that of one iteration.
  std::vector<Cost> nodes;
  std::map<NodeId, GraphId> countedBodies;  // Those subgraphs, and the functions that calls were counted by.
  Cost total;
  PeakMemory peak;
  CacheGrowth cache;

  bool hasLoops() const;
};

using ModelCostPtr = std::shared_ptr<const ModelCost>;

// `concrete` has the shapes for these sizes, and may be null. Fails only when cancelled.
Result<ModelCostPtr> costOf(ModelPtr model, ShapesPtr symbolic, const ShapesPtr& concrete, Sizes sizes,
                            const Progress& progress = {});

}  // namespace onnxscope
