#pragma once

#include <mutex>

#include "app/services/common/experiment.h"
#include "core/passes/precision/roundings.h"
#include "core/tensor/rounding.h"

namespace onnxscope::culprits {

// Runs a converted model with no rounding, and then again with chosen ones, computing only what lies downstream of
// them. It uses the built-in kernels, so that no runtime is loaded for a trial and no optimiser moves a rounding.
// Roundings are named by their index. Functions throw an Error.
class Replay {
 public:
  // Is shown each value that a chosen rounding gives: before and after it.
  using Observer = std::function<void(size_t rounding, ValueId value, const Tensor& before, const Tensor& after)>;

  // The provider runs the nodes that have no built-in kernel.
  Replay(const Roundings& roundings, const Counterparts& counterparts, const Experiment& experiment,
         ProviderConfig config);

  // Runs with no rounding, and keeps every value for the trials that follow.
  void start(const NamedData& feeds);
  const NamedData& outputs() const { return outputs_; }
  // In float32 where the model has float16. Null if the run did not compute it.
  const Tensor* exact(ValueId id) const;

  // These are thread-safe. There are no outputs if the rounding makes a node fail.
  NamedData outputsWith(std::span<const size_t> chosen, const Observer& observer = {}) const;
  // What one rounding makes of an exact value of its own, and with which grid.
  std::pair<Tensor, NarrowRange> roundedAlone(size_t rounding, ValueId value) const;

  // False for one that has no effect here: it is inside a loop, or it is a weight that the original lacks.
  bool canTry(size_t rounding) const { return canTry_[rounding]; }
  // That of a whole run, roughly in multiply-adds.
  double work(const NamedData& feeds) const;

 private:
  // A node, or all the nodes of a pair.
  struct Step {
    Node node;
    const QuantizedPair* pair = nullptr;
    Clamp clamp;
    std::vector<ValueId> reads;
    std::vector<ValueId> released;  // No later step reads them.
  };
  class Run;

  void addSteps(GraphId graph, const std::unordered_map<ValueId, const QuantizedPair*>& pairs,
                const Counterparts& counterparts);
  void dropUnneededSteps();
  void loadWeights(const Counterparts& counterparts);
  std::vector<Datum> compute(const Node& node, std::span<const ValueId> reads, std::vector<Datum> inputs) const;
  std::vector<Datum> computeInWorker(const Node& node, std::span<const ValueId> reads, std::vector<Datum> inputs) const;

  const Roundings& roundings_;
  const Model& model_;
  const Experiment& experiment_;
  ProviderConfig config_;
  std::vector<Step> steps_;
  std::vector<bool> canTry_;
  // By value.
  std::vector<bool> isNeeded_;
  std::vector<int> roundingOf_;  // -1 for none.
  std::vector<WeightPtr> roundedWeights_;
  std::vector<std::optional<Datum>> weights_;
  std::vector<std::optional<Datum>> exact_;
  NamedData outputs_;

  mutable std::mutex nodeModelsInUse_;
  mutable std::map<std::string, ModelPtr> nodeModels_;
};

}  // namespace onnxscope::culprits
