#include "app/services/reduce.h"

#include "app/services/common/essence.h"
#include "app/services/common/minimize.h"
#include "app/services/common/nan.h"
#include "app/services/reduce/private_data.h"
#include "core/base/text.h"
#include "core/model/notes.h"
#include "core/model/traversal.h"
#include "core/tensor/statistics.h"
#include "providers/api/capabilities.h"
#include "providers/api/external_data.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope {
namespace {

using Nodes = std::vector<NodeId>;
using Stage = RunFailure::Stage;

// The nodes of the main graph that are connected to `centre`, nearest first.
Nodes byDistanceFrom(const Model& model, NodeId centre) {
  Nodes order;
  std::vector<bool> isSeen(model.nodeSlots());
  std::vector<bool> isFollowed(model.valueSlots());
  const auto add = [&](NodeId id) {
    if (!id || isSeen[id.index]) return;
    isSeen[id.index] = true;
    order.push_back(id);
  };
  const auto follow = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) {
      if (!value || isFollowed[value.index] || model.value(value).weight) continue;
      isFollowed[value.index] = true;
      add(model.producer(value));
      for (const Use& use : model.uses(value)) add(outermost(model, use.node));
    }
  };
  add(centre);
  for (size_t next = 0; next < order.size(); ++next) {
    const NodeId id = order[next];
    follow(model.node(id).outputs);
    follow(valuesReadBy(model, id));
  }
  return order;
}

// Follows a NaN back from an output, to a node of the main graph that gives one but reads none from another node.
NodeId sourceOfNan(const Model& model, const StepState& stepped) {
  const auto producerOfNan = [&](std::span<const ValueId> values) {
    for (const ValueId id : values) {
      const auto seen = stepped.observed.find(id);
      if (seen != stepped.observed.end() && seen->second.nans > 0 && model.producer(id)) return model.producer(id);
    }
    return NodeId{};
  };
  NodeId source;
  for (NodeId earlier = producerOfNan(model.mainGraph().outputs); earlier;) {
    source = earlier;
    earlier = producerOfNan(valuesReadBy(model, source));
  }
  return source;
}

class Reducer {
 public:
  Reducer(Worker& worker, const ReduceRequest& request, const Progress& progress)
      : request_(request), model_(withNodeNames(request.model)), experiment_(worker, progress) {}

  Reduction reduce() {
    findSymptom();
    experiment_.report("Recording the values");
    cutter_.emplace(model_, request_.feeds, request_.config, experiment_);
    const Nodes start = startingNodes(placeOfSymptom(cutter_->stepped()));
    minimize(start, [&](const Nodes& nodes) { return tryNodes(nodes); });

    Reduction reduction{.config = request_.config,
                        .symptom = symptom_,
                        .nodesBefore = std::ssize(model_->allNodes()),
                        .triedRandomWeights = request_.randomWeights};
    reduction.keptNotes = !tryPiece({withoutNotes(*best_.model), best_.feeds});
    replacePrivateData(reduction);
    reduction.model = best_.model;
    reduction.feeds = best_.feeds;
    reduction.trials = trials_;
    return reduction;
  }

 private:
  RunResult run(const Piece& piece) const { return experiment_.run(piece.model, piece.feeds, request_.config); }

  std::string changeByOptimizer(const Piece& piece, const RunResult& optimized) const {
    ProviderConfig config = request_.config;
    if (!capabilitiesOf(config).hasOptimizer || config.optimization == Optimization::None) return {};
    config.optimization = Optimization::None;
    return firstDifference(experiment_.run(piece.model, piece.feeds, config).outputs, optimized.outputs,
                           symptom_.tolerance);
  }

  void findSymptom() {
    experiment_.report("Running the whole model");
    if (const auto missing = externalDataFailure(*model_)) refuse("{}", missing->message);
    const Piece whole{model_, request_.feeds};
    const RunResult result = run(whole);
    failure_ = result.failure;
    if (failure_) {
      symptom_ = {Symptom::Kind::Failure, failure_->message};
    } else if (const auto output = firstWithNan(result.outputs); output && !firstWithNan(request_.feeds)) {
      symptom_ = {Symptom::Kind::Nan, "An output holds NaN, though no feed does."};
    } else {
      symptom_ = {Symptom::Kind::OptimizerChangesOutputs, "The optimiser changes an output.",
                  experiment_.tolerancesOf(*model_, request_.config).loosest()};
      if (changeByOptimizer(whole, result).empty())
        refuse("the model runs well on these feeds, so there is nothing to reduce");
    }
  }

  // A piece that is fed Inf at a cut still gives the NaN, but lacks the node that overflowed.
  bool addsNonFiniteFeed(const Piece& piece) const {
    return std::ranges::any_of(piece.feeds, [&](const auto& feed) {
      return !request_.feeds.contains(feed.first) && !allFinite(feed.second.tensor);
    });
  }

  bool showsSymptom(const Piece& piece, const RunResult& result) const {
    if (failure_)
      return result.failure && result.failure->stage == failure_->stage &&
             nameAt(*piece.model, *result.failure) == nameAt(*model_, *failure_) &&
             essenceOf(result.failure->message) == essenceOf(failure_->message);
    if (result.failure) return false;
    if (symptom_.kind == Symptom::Kind::Nan) return firstWithNan(result.outputs) && !addsNonFiniteFeed(piece);
    return !changeByOptimizer(piece, result).empty();
  }

  static std::string nameAt(const Model& model, const RunFailure& failure) {
    return failure.exact && model.contains(failure.node) ? model.node(failure.node).name : "";
  }

  // Keeps the piece if it shows the symptom.
  bool tryNodes(const Nodes& nodes) {
    if (nodes.empty()) return false;
    const int64_t left = best_.model ? std::ssize(best_.model->mainGraph().nodes) : std::ssize(model_->allNodes());
    experiment_.report(fmt::format("Reducing: {} left", counted(left, "node")));
    const bool mustRun = !failure_ || failure_->stage != Stage::Load;
    for (const Cutter::Ports ports : {Cutter::Ports::InferredShapes, Cutter::Ports::RanksOnly}) {
      std::optional<Piece> piece = cutter_->cut(nodes, ports, mustRun);
      if (!piece) return false;
      ++trials_;
      const RunResult result = run(*piece);
      if (showsSymptom(*piece, result)) {
        best_ = std::move(*piece);
        return true;
      }
      if (!result.failure || result.failure->stage == Stage::Run) return false;
    }
    return false;
  }

  // None if that is not known.
  NodeId placeOfSymptom(const StepState& stepped) const {
    if (failure_) return outermost(*model_, failure_->node);
    return symptom_.kind == Symptom::Kind::Nan ? sourceOfNan(*model_, stepped) : NodeId{};
  }

  // A fault is mostly near where it shows, and small pieces are quick to try: grow from there until one has it.
  Nodes startingNodes(NodeId centre) {
    const Nodes near = byDistanceFrom(*model_, centre);
    for (size_t count = 1; count <= near.size(); count = std::max(std::min(2 * count, near.size()), count + 1)) {
      Nodes nodes(near.begin(), near.begin() + static_cast<ptrdiff_t>(count));
      if (tryNodes(nodes)) return nodes;
    }
    if (tryNodes(model_->mainGraph().nodes)) return model_->mainGraph().nodes;
    // The fault lies outside the nodes, in an input that nothing reads, say.
    best_ = {model_, request_.feeds};
    return {};
  }

  bool tryPiece(Piece piece) {
    ++trials_;
    if (!showsSymptom(piece, run(piece))) return false;
    best_ = std::move(piece);
    return true;
  }

  void replacePrivateData(Reduction& reduction) {
    const Piece original = best_;
    const std::vector<PrivateData> all = privateDataOf(original);
    std::map<size_t, Replacement> replacements;
    std::vector<size_t> replaceable;
    for (size_t i = 0; request_.randomWeights && i < all.size(); ++i) {
      experiment_.report("Making random weights");
      if (Replacement replacement = all[i].makeRandom()) {
        replacements[i] = std::move(replacement);
        replaceable.push_back(i);
      }
    }
    const auto failsWithOnly = [&](const std::vector<size_t>& real) {
      experiment_.report("Trying random weights");
      ModelEditor editor(original.model);
      NamedData feeds = original.feeds;
      for (const auto& [i, replace] : replacements)
        if (!std::ranges::binary_search(real, i)) replace(editor, feeds);
      return tryPiece({editor.finish(), std::move(feeds)});
    };
    if (!replaceable.empty() && !failsWithOnly({}))
      for (const size_t needed : minimize(replaceable, failsWithOnly)) replacements.erase(needed);
    for (size_t i = 0; i < all.size(); ++i)
      (replacements.contains(i) ? reduction.randomised : reduction.kept).push_back(all[i].name);
  }

  const ReduceRequest& request_;
  ModelPtr model_;  // With every node named, so that messages stay the same as ids change.
  Experiment experiment_;
  std::optional<RunFailure> failure_;
  Symptom symptom_;
  std::optional<Cutter> cutter_;
  Piece best_;
  int trials_ = 0;
};

}  // namespace

Result<Reduction> reduceModel(Worker& worker, const ReduceRequest& request, const Progress& progress) {
  return guarded([&] { return Reducer(worker, request, progress).reduce(); });
}

}  // namespace onnxscope
