#include "app/services/non_finite.h"

#include "core/tensor/statistics.h"
#include "providers/api/non_finite.h"

namespace onnxscope {

std::vector<NodeId> nodesThatMadeNonFinite(const Model& model, const StepState& state) {
  constexpr int64_t mostElementsToRead = int64_t{1} << 22;
  const auto observationOf = [&](ValueId id) -> Observation {
    if (const auto seen = state.observed.find(id); seen != state.observed.end()) return seen->second;
    const WeightPtr weight = model.storedData(id);
    if (!weight || !isFloating(weight->type()) || weight->count() > mostElementsToRead) return {};
    const Statistics stored = statisticsOf(weight->read().value_or(Tensor()));
    return {.nans = stored.nans, .infinities = stored.positiveInfinities + stored.negativeInfinities};
  };
  std::vector<NodeId> nodes = state.done;
  std::erase_if(nodes, [&](NodeId id) { return !madeNonFinite(model, model.node(id), observationOf); });
  return nodes;
}

}  // namespace onnxscope
