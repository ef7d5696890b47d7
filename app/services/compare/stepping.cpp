#include <algorithm>

#include "app/services/compare/sides.h"
#include "app/services/compare/unordered.h"

namespace onnxscope {
namespace {

// Values that are compared while they are new are still in the cache, and leave their memory to the next ones.
constexpr int64_t bytesOfLeg = 32 << 20;

std::unique_ptr<Stepper> startStepper(Sides& sides, const ModelPtr& model, const NamedData& feeds,
                                      const ProviderConfig& config) {
  const bool sorts = !sides.isSaved() && !nodesFreeInOrder(sides).empty();
  return std::make_unique<Stepper>(sides.steppingWorker, sorts ? withSortedTopK(model) : model, feeds, config,
                                   Stepper::defaultBudget / 2);
}

// False once it cannot go on. A model that cannot be stepped at all has simply shown no values.
bool advance(Stepper& stepper, const StepCommand& command, const Experiment& experiment) {
  const Result<> done = stepper.advance(command, experiment.quiet());
  if (!done && done.error().cancelled) throw done.error();
  return done && stepper.state().next && !stepper.state().failure;
}

// In the order of the run, so that a stepper which has dropped values computes them again in one pass. False if one
// differs.
bool compareOutputsOf(std::span<const NodeId> nodes, const Sides& sides, const Experiment& experiment,
                      ValueDifferences& byValue) {
  std::vector<ValueId> values;
  for (const NodeId id : nodes)
    for (const ValueId output : sides.model().node(id).outputs)
      if (output && (sides.isSaved() || sides.counterpart(output))) values.push_back(output);
  const auto differences = sides.steppedDifferences(values, experiment.quiet());
  for (size_t i = 0; i < values.size(); ++i) byValue[values[i].index] = differences[i];
  return std::ranges::all_of(differences, [](const auto& difference) { return !difference || difference->agrees(); });
}

}  // namespace

ValueDifferences stepBothSides(Sides& sides, const Experiment& experiment) {
  constexpr size_t nodesAtOnce = 128;
  const CompareRequest& request = sides.request;
  sides.actual = startStepper(sides, request.model, sides.feeds, request.config);
  if (!sides.isSaved())
    sides.reference = startStepper(sides, request.referenceModel, sides.referenceFeeds, request.referenceConfig);
  // That an output differs does not point at the node that happens to be last.
  const bool comparesValues = !sides.isSaved() || sides.hasSavedInnerValues();
  // Only one model is sure to make its values in the same order on both sides.
  const bool goesInLegs = !sides.isSaved() && !sides.hasTwoModels();
  // From the first that differs on they are kept, since such a node is run again for its own error.
  bool dropsValues = goesInLegs && !request.isBrowsed;

  ValueDifferences byValue(sides.model().valueSlots());
  const StepState& state = sides.actual->state();
  const auto allNodes = static_cast<double>(sides.model().allNodes().size());
  size_t compared = 0;
  bool referenceGoesOn = sides.reference != nullptr;
  for (bool goesOn = true; goesOn;) {
    goesOn = advance(*sides.actual, {.mostBytes = goesInLegs ? bytesOfLeg : 0, .dropsValues = dropsValues}, experiment);
    const StepCommand catchUp{.until = goesOn ? state.last : NodeId{}, .dropsValues = dropsValues};
    if (referenceGoesOn) referenceGoesOn = advance(*sides.reference, catchUp, experiment);
    while (comparesValues && compared < state.done.size()) {
      experiment.report("Comparing node by node", static_cast<double>(compared) / allNodes);
      const size_t count = std::min(nodesAtOnce, state.done.size() - compared);
      dropsValues &= compareOutputsOf(std::span(state.done).subspan(compared, count), sides, experiment, byValue);
      compared += count;
    }
  }
  return byValue;
}

std::vector<NodeId> nodesFreeInOrder(const Sides& sides) {
  const std::vector<NodeId> nodes = unorderedNodes(sides.model());
  return unorderedNodes(sides.referenceModel()).size() < nodes.size() ? std::vector<NodeId>() : nodes;
}

}  // namespace onnxscope
