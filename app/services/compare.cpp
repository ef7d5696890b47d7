#include "app/services/compare.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <mutex>

#include "app/services/by_module/compare_modules.h"
#include "app/services/compare/sides.h"
#include "app/services/compare/unordered.h"
#include "app/services/proof/trial.h"
#include "core/base/text.h"
#include "core/diagnose/wording.h"
#include "providers/api/capabilities.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

bool differs(const NodeDifference& node) { return !node.total.agrees(); }

void addBorrowed(const Model& model, const ProviderConfig& config, const RunResult& run, Comparison& comparison) {
  if (!capabilitiesOf(config).borrowsOperators) return;
  for (const auto& [node, lender] : run.placement) comparison.borrowed.push_back(model.displayName(node));
}

void compareInterfaces(const Sides& sides, Comparison& comparison) {
  const auto noteRename = [&](std::string_view kind, const PortPair& pair) {
    if (!pair.ours || !pair.theirs) return;
    const std::string& name = sides.model().value(pair.ours).name;
    const std::string& other = sides.referenceModel().value(pair.theirs).name;
    if (name != other)
      comparison.notes.push_back(
          fmt::format("The {} {} is named {} in {}.", kind, name, other, comparison.referenceName));
  };
  for (const PortPair& pair : sides.ports.inputs) noteRename("input", pair);
  for (const PortPair& pair : sides.ports.outputs) {
    noteRename("output", pair);
    if (!pair.ours) {
      comparison.lostOutputs.push_back(sides.referenceModel().value(pair.theirs).name);
      continue;
    }
    const std::string& name = sides.model().value(pair.ours).name;
    if (sides.isSaved() ? !sides.saved.contains(name) : !pair.theirs) comparison.extraOutputs.push_back(name);
  }
}

// Exposing values can hide a fault, so these runs decide, and are as the user's own would be.
void compareWholeRuns(Sides& sides, const Experiment& experiment, Comparison& comparison) {
  const CompareRequest& request = sides.request;
  experiment.report("Running " + comparison.referenceName);
  const RunResult reference =
      sides.isSaved() ? RunResult{.outputs = sides.saved}
                      : experiment.run(request.referenceModel, sides.referenceFeeds, request.referenceConfig);
  experiment.report("Running " + comparison.actualName);
  const RunResult actual = experiment.run(request.model, sides.feeds, request.config);
  comparison.borrowed.clear();
  comparison.outputs.clear();
  addBorrowed(sides.referenceModel(), request.referenceConfig, reference, comparison);
  addBorrowed(sides.model(), request.config, actual, comparison);
  comparison.actualFailure = actual.failure;
  if (reference.failure)
    comparison.referenceFailure = {reference.failure->stage, reference.failure->message,
                                   sides.lineage.nodes.successor(reference.failure->node)};
  if (reference.failure || actual.failure) return;

  sides.fromWholeRuns = sides.pairOutputs(sides.model(), reference.outputs, actual.outputs);
  if (sides.fromWholeRuns.empty())
    refuse("{} and {} have no output in common", comparison.referenceName, comparison.actualName);
  for (const ValueId id : sides.model().mainGraph().outputs)
    if (const auto pair = sides.fromWholeRuns.find(id); pair != sides.fromWholeRuns.end())
      comparison.outputs.push_back({id, sides.differenceAt(id, pair->second)});
}

// Loading a model takes one core, so the two go on at once.
ValueDifferences runWholeAndStep(Sides& sides, Worker& worker, const Experiment& experiment, Comparison& comparison) {
  const Progress quiet = experiment.quiet();
  auto wholeRuns = std::async(std::launch::async, [&] { compareWholeRuns(sides, {worker, quiet}, comparison); });
  experiment.report("Comparing node by node");
  ValueDifferences differences = stepBothSides(sides, experiment);
  experiment.report("Running both sides whole");
  wholeRuns.get();
  return differences;
}

void noteOtherTypes(const Sides& sides, Comparison& comparison) {
  for (const auto& [id, pair] : sides.fromWholeRuns) {
    if (!pair.reference.isTensor() || !pair.actual.isTensor()) continue;
    const ElementType ours = pair.actual.tensor.type();
    const ElementType theirs = pair.reference.tensor.type();
    if (ours == theirs) continue;
    comparison.notes.push_back(fmt::format("The output {} is {}, but {} in {}.", sides.model().value(id).name,
                                           typeName(ours), typeName(theirs), comparison.referenceName));
  }
}

// Where neither side promises an order, both are given the same one, which also holds for all that follows from it.
void discountOrder(Sides& sides, const Experiment& experiment, Comparison& comparison) {
  std::vector<std::string> names;
  for (const NodeId id : nodesFreeInOrder(sides)) names.push_back(sides.model().displayName(id));
  if (names.empty() || comparison.referenceFailure || comparison.actualFailure) return;
  comparison.notes.push_back(
      fmt::format("TopK with sorted=0 has no order, so the order that {} chose is not compared.", listed(names)));
  if (sides.isSaved()) return;
  CompareRequest& request = sides.request;
  const bool hasTwoModels = sides.hasTwoModels();
  request.model = withSortedTopK(request.model);
  request.referenceModel = hasTwoModels ? withSortedTopK(request.referenceModel) : request.model;
  if (comparison.runsDiffer()) compareWholeRuns(sides, experiment, comparison);
}

NodeId failingNode(const Comparison& comparison) {
  if (comparison.actualFailure && comparison.actualFailure->node) return comparison.actualFailure->node;
  return comparison.referenceFailure ? comparison.referenceFailure->node : NodeId{};
}

// The nodes at which the runs are seen to differ: those of the outputs that do, and the one that fails.
std::vector<NodeId> symptomsOf(const Comparison& comparison) {
  std::vector<NodeId> nodes{failingNode(comparison)};
  for (const OutputDifference& output : comparison.outputs)
    if (!output.difference.agrees()) nodes.push_back(comparison.model->producer(output.value));
  return nodes;
}

// By node: whether a difference there can reach a symptom. One that dies out on the way, such as another
// stand-in for infinity in a mask, is not what the user is after.
std::vector<bool> onTheWay(const Comparison& comparison, std::span<const NodeId> order, double negligible) {
  const Model& model = *comparison.model;
  std::vector<bool> diesOut(model.nodeSlots());
  for (const NodeDifference& node : comparison.nodes)
    diesOut[node.node.index] = node.total.agrees() && node.total.worstRelative <= negligible;
  std::vector<bool> reached(model.nodeSlots());
  for (std::vector pending = symptomsOf(comparison); !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!id || reached[id.index]) continue;
    reached[id.index] = true;
    for (const auto values : {std::span<const ValueId>(model.node(id).inputs), model.captures(id)})
      for (const ValueId value : values)
        if (const NodeId producer = model.producer(value); producer && !diesOut[producer.index])
          pending.push_back(producer);
  }
  // The nodes of a subgraph or a function are done just before the node that runs them.
  bool outerIsReached = true;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    if (model.node(*id).graph == model.mainGraph().id) outerIsReached = reached[id->index];
    reached[id->index] = outerIsReached;
  }
  return reached;
}

// How many nodes may be the cause of what `node` reads, since no comparison of their outputs or of later ones cleared
// them. Constants count as part of their readers.
int64_t uncomparedBefore(const Comparison& comparison, NodeId node) {
  const Model& model = *comparison.model;
  std::vector<bool> isSettled(model.nodeSlots());
  for (const NodeDifference& compared : comparison.nodes) isSettled[compared.node.index] = true;
  int64_t count = 0;
  for (std::vector pending{node}; !pending.empty();) {
    const Node& reader = model.node(pending.back());
    pending.pop_back();
    for (const ValueId input : reader.inputs) {
      const NodeId producer = model.producer(input);
      if (!producer || isSettled[producer.index] || model.constant(input)) continue;
      isSettled[producer.index] = true;
      pending.push_back(producer);
      ++count;
    }
  }
  return count;
}

// Each makes the error many times as large as it has been so far. None unless every node on the way is cleared.
std::vector<NodeId> magnifiersOf(const Comparison& comparison, const std::vector<bool>& reached) {
  constexpr double leap = 10;
  if (comparison.maker || comparison.referenceFailure || comparison.actualFailure) return {};
  std::vector<NodeId> magnifiers;
  double largest = 0;
  for (const NodeDifference& node : comparison.nodes) {
    if (!reached[node.node.index]) continue;
    if (!node.own && (differs(node) || node.total.worstRelative > 0)) return {};
    if (!differs(node)) continue;
    if (magnifiers.empty() || node.total.worstRelative > leap * largest) magnifiers.push_back(node.node);
    largest = std::max(largest, node.total.worstRelative);
  }
  return magnifiers;
}

// Where two files compute a part in different ways, pairing by structure joins tensors that are not the same. Such a
// pair differs although no output suffers from it. Once one has shown itself, a difference counts only between tensors
// of one name.
void dropDoubtfulPairs(const Sides& sides, Comparison& comparison, std::span<const NodeId> order) {
  if (!sides.hasTwoModels() || sides.request.isEditOfReference || sides.isSaved()) return;
  const Model& model = sides.model();
  const auto isDoubtful = [&](const NodeDifference& node) {
    constexpr double unrelated = 0.1;
    const ValueId theirs = sides.counterpart(node.value);
    const bool isFarOff = differs(node) && (!node.total.mismatch.empty() || node.total.worstRelative > unrelated);
    return isFarOff && theirs && !model.isGraphOutput(node.value) &&
           sides.referenceModel().value(theirs).name != model.value(node.value).name;
  };
  const std::vector<bool> reached = onTheWay(comparison, order, comparison.tolerance);
  const auto isMistaken = [&](const NodeDifference& node) { return isDoubtful(node) && !reached[node.node.index]; };
  if (std::ranges::none_of(comparison.nodes, isMistaken)) return;

  std::set<NodeId> dropped;
  for (NodeDifference& node : comparison.nodes) {
    const auto isDropped = [&](ValueId input) { return input && dropped.contains(model.producer(input)); };
    // It was given the other model's values for those inputs.
    if (std::ranges::any_of(model.node(node.node).inputs, isDropped)) node.own.reset();
    if (isDoubtful(node)) dropped.insert(node.node);
  }
  std::erase_if(comparison.nodes, [&](const NodeDifference& node) { return dropped.contains(node.node); });
  comparison.notes.push_back(
      fmt::format("The models compute some parts in different ways, so {} had nothing sure to be compared with.",
                  counted(std::ssize(dropped), "node")));
}

void findFirst(Comparison& comparison, std::span<const NodeId> order) {
  const Model& model = *comparison.model;
  // An error that is made on an unbroken way of differences comes before one that had sunk below the tolerance.
  std::vector<bool> reached = onTheWay(comparison, order, comparison.tolerance);
  const auto makesError = [&](const NodeDifference& node) {
    return reached[node.node.index] && node.own && !node.own->agrees();
  };
  if (std::ranges::none_of(comparison.nodes, makesError)) reached = onTheWay(comparison, order, 0);
  const auto isInner = [&](NodeId id) { return model.node(id).graph != model.mainGraph().id; };
  for (const NodeDifference& node : comparison.nodes) {
    if (!reached[node.node.index]) continue;
    if (!comparison.first && differs(node)) comparison.first = node.node;
    if (!comparison.maker && makesError(node)) comparison.maker = node.node;
  }
  // Only a loop's last round is compared, in which every node has inherited from the round before.
  if (comparison.first && comparison.maker && isInner(comparison.first) && isInner(comparison.maker))
    comparison.first = comparison.maker;
  comparison.magnifiers = magnifiersOf(comparison, reached);
  if (comparison.first) comparison.uncompared = uncomparedBefore(comparison, comparison.first);
}

// A node that is past the tolerance on the way to such outputs does not explain why the whole runs differ in them.
bool outputsAgreeWhenStepped(const Sides& sides, const Experiment& experiment, const Comparison& comparison) {
  return std::ranges::all_of(comparison.outputs, [&](const OutputDifference& output) {
    if (output.difference.agrees()) return true;
    const std::optional<Datum> reference = sides.steppedReference(output.value, experiment.quiet());
    const std::optional<Datum> actual = sides.steppedActual(output.value, experiment.quiet());
    return reference && actual && sides.differenceAt(output.value, {*reference, *actual}).agrees();
  });
}

void noteEarlyStop(const Stepper* stepper, const Model& model, const std::string& side, Comparison& comparison) {
  if (stepper == nullptr || stepper->state().reason == StepState::Reason::Finished) return;
  const std::optional<RunFailure>& failure = stepper->state().failure;
  comparison.notes.push_back(fmt::format("The nodes were not all compared. Run node by node, {} {}", side,
                                         failure ? failureText(model, *failure) : "cannot go on."));
}

void compareNodes(Sides& sides, const ValueDifferences& differences, const Experiment& experiment,
                  Comparison& comparison) {
  const CompareRequest& request = sides.request;
  comparison.nodes = compareSteppedNodes(sides, differences, experiment, comparison.runsDiffer() || request.isBrowsed);
  if (!comparison.referenceFailure)
    noteEarlyStop(sides.reference.get(), sides.referenceModel(), comparison.referenceName, comparison);
  if (!comparison.actualFailure) noteEarlyStop(sides.actual.get(), sides.model(), comparison.actualName, comparison);
  const std::vector<NodeId>& order = sides.actual->state().done;
  dropDoubtfulPairs(sides, comparison, order);
  if (!comparison.runsDiffer()) return;
  const bool steppedOutputsAgree = outputsAgreeWhenStepped(sides, experiment, comparison);
  if (!steppedOutputsAgree && comparison.nodes.empty() && !sides.savedModules.names.empty())
    return compareModules(sides, experiment, comparison);
  if (comparison.outputs.empty() || !steppedOutputsAgree) findFirst(comparison, order);
  if (comparison.first) return;

  const auto finished = [](const auto& stepper) {
    return !stepper || stepper->state().reason == StepState::Reason::Finished;
  };
  const bool bothFail = comparison.referenceFailure && comparison.actualFailure;
  comparison.onlyWhenWhole = finished(sides.reference) && finished(sides.actual) && !bothFail && steppedOutputsAgree;
  // A crash names no node, and an execution provider that defers its work may name a later one. Stepping finds it.
  std::optional<RunFailure>& whole = comparison.actualFailure;
  const std::optional<RunFailure>& stepped = sides.actual->state().failure;
  if (whole && stepped && stepped->node && (!whole->node || namesExecutionProvider(request.config)))
    whole->node = stepped->node;
  comparison.first = failingNode(comparison);
  if (comparison.outputs.empty() || sides.isSaved()) return;
  if (std::vector<NodeDifference> probed = probeWholeRuns(sides, experiment); !probed.empty()) {
    comparison.nodes = std::move(probed);
    findFirst(comparison, order);
  }
}

// Outputs are paired by name, so the other model may have further nodes before its own.
void noteOtherProducer(const Sides& sides, Comparison& comparison) {
  const NodeDifference* first = comparison.find(comparison.first);
  if (first == nullptr || !sides.hasTwoModels() || !sides.counterpart(first->value)) return;
  const NodeId theirs = sides.referenceModel().producer(sides.counterpart(first->value));
  if (!theirs || sides.lineage.nodes.successor(theirs) == first->node) return;
  comparison.notes.push_back(fmt::format("In {} that tensor comes from another node, {}, so the fault may lie there.",
                                         comparison.referenceName, nodeText(sides.referenceModel(), theirs)));
}

ValuePair fetchPair(const Sides& sides, ValueId id, const Progress& progress) {
  if (const auto kept = sides.fromWholeRuns.find(id); kept != sides.fromWholeRuns.end()) return kept->second;
  if (!sides.actual) refuse("Only the outputs were compared.");
  const std::optional<Datum> reference = sides.steppedReference(id, progress);
  const std::optional<Datum> actual = sides.steppedActual(id, progress);
  if (!reference || !actual) refuse("Only one side has {}.", sides.model().value(id).name);
  return {*reference, *actual};
}

}  // namespace

bool Comparison::agrees() const {
  const bool goesByQuality = accuracy && (quality.cosine || quality.snrDb);
  return (goesByQuality || !runsDiffer()) && !missesQuality() && lostOutputs.empty() &&
         std::ranges::none_of(outputs, [](const OutputDifference& output) { return output.difference.isAllNan(); });
}

bool Comparison::missesQuality() const {
  return (accuracy && !quality.isReachedBy(*accuracy)) || (culprits && culprits->inTrueHalf);
}

bool Comparison::runsDiffer() const {
  return referenceFailure || actualFailure ||
         std::ranges::any_of(outputs, [](const OutputDifference& output) { return !output.difference.agrees(); });
}

const NodeDifference* Comparison::find(NodeId node) const {
  const auto found = std::ranges::find(nodes, node, &NodeDifference::node);
  return found == nodes.end() ? nullptr : &*found;
}

Result<Comparison> compareRuns(Worker& worker, const CompareRequest& request, const Progress& progress) {
  return guarded([&] {
    const Experiment experiment(worker, progress);
    const auto sides = std::make_shared<Sides>(withConvertedModelFirst(request), experiment.quiet());
    sides->tolerances = experiment.tolerancesOf(sides->model(), sides->request.config);
    const ProviderConfig& referenceConfig = sides->request.referenceConfig;
    const bool isAlike = !sides->hasTwoModels() && mayUseTf32(referenceConfig) == mayUseTf32(sides->request.config);
    sides->referenceTolerances =
        isAlike ? sides->tolerances : experiment.tolerancesOf(sides->referenceModel(), referenceConfig);
    const double rounding = std::max(sides->tolerances.loosest(), sides->referenceTolerances.loosest());

    Comparison comparison{.model = sides->request.model,
                          .tolerance = request.tolerance.value_or(rounding),
                          .rounding = rounding,
                          .quality = request.quality};
    nameSides(sides->request, worker, experiment.quiet(), comparison);
    compareInterfaces(*sides, comparison);
    feedFirstSample(*sides);
    feedSides(*sides, experiment.quiet(), comparison);
    AccuracyMeter meter = meterFor(*sides, experiment);
    const bool isConverted = isConversion(*sides);
    if (isConverted || !request.samples.empty() || request.quality.cosine || request.quality.snrDb)
      measureSamples(*sides, meter, comparison);
    if (isConverted && comparison.accuracy) {
      compareWholeRuns(*sides, experiment, comparison);
      noteOtherTypes(*sides, comparison);
      findCulprits(*sides, experiment, meter, comparison);
    } else {
      const ValueDifferences differences = runWholeAndStep(*sides, worker, experiment, comparison);
      noteOtherTypes(*sides, comparison);
      discountOrder(*sides, experiment, comparison);
      compareNodes(*sides, differences, experiment, comparison);
      noteOtherProducer(*sides, comparison);
    }
    comparison.valuesOf = [sides, turn = std::make_shared<std::mutex>()](ValueId id, const Progress& fetching) {
      const std::lock_guard lock(*turn);
      return guarded([&] { return fetchPair(*sides, id, fetching); });
    };
    return comparison;
  });
}

Result<Tensor> subtract(const ValuePair& pair) {
  const Tensor& reference = pair.reference.tensor;
  const Tensor& actual = pair.actual.tensor;
  const auto isNumeric = [](const Datum& datum) {
    return datum.isTensor() && datum.tensor.type() != ElementType::String;
  };
  if (!isNumeric(pair.reference) || !isNumeric(pair.actual)) return fail("Only tensors of numbers can be subtracted.");
  if (reference.dims() != actual.dims()) return fail("The shapes differ.");
  Result<Tensor> gaps = Tensor::allocate(ElementType::Float64, actual.dims());
  for (int64_t i = 0; gaps && i < actual.count(); ++i) {
    const double a = actual.number(i);
    const double b = reference.number(i);
    gaps->mutableAs<double>()[i] = a == b || (std::isnan(a) && std::isnan(b)) ? 0 : a - b;
  }
  return gaps;
}

}  // namespace onnxscope
