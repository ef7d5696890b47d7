// The values that the optimised graph still has are checkpoints: they can be read from a run without undoing a fusion.
// The original graph is cut at every checkpoint, and each piece runs unoptimised on the optimised run's values. So no
// piece inherits an error from another. A piece that differs is then run on nudged inputs, since it may be as sensitive
// to rounding by itself.

#include "app/services/optimizer/local_error.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/lists.h"
#include "core/diagnose/examination.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/rewrite/rewriter.h"
#include "core/tensor/nudge.h"
#include "core/tensor/statistics.h"

namespace onnxscope::optimizer {
namespace {

constexpr double mostBytesAtOnce = 512 << 20;
constexpr int mostSuspects = 16;
// A piece is guilty if its squared error is this many times what nudging its inputs does.
constexpr double guiltyRatio = 16;

using Verdict = LocalError::Verdict;

// The nodes that compute some values from the nearest checkpoints and inputs.
struct Piece {
  std::vector<ValueId> results;
  std::vector<NodeId> nodes;
  std::vector<ValueId> inputs;
};

// A piece as a model of its own.
struct PieceModel {
  ModelPtr model;
  NamedData feeds;
  std::map<ValueId, std::string> resultNames;
};

bool overflowedInNarrowType(const Datum& datum) {
  return datum.isTensor() && bitWidth(datum.tensor.type()) <= 16 && !allFinite(datum.tensor);
}

class LocalSearch {
 public:
  LocalSearch(const Experiment& experiment, const DiagnosedRun& run, const Rounding& rounding,
              const ReferenceRun& reference)
      : experiment_(experiment),
        run_(run),
        model_(*run.analysis->model),
        rounding_(rounding),
        reference_(reference),
        isCheckpoint_(model_.valueSlots()) {}

  LocalError find(const std::vector<ValueId>& outputs) {
    const NamedData& plain = reference_.result.outputs;
    experiment_.report("Looking for where the optimised run departs");
    const ModelPtr optimized = experiment_.run(run_.analysis->model, run_.feeds.data, run_.config, true).optimizedModel;
    const ShapesPtr sized = orThrow(
        inferShapes(model_, feedFacts(model_, run_.analysis->plan, run_.analysis->feedShapes), experiment_.quiet()));
    const std::vector<ValueId> checkpoints = checkpointsBefore(outputs, optimized.get(), *sized);
    for (const ValueId id : checkpoints) isCheckpoint_[id.index] = true;
    for (const std::vector<ValueId>& batch : inBatches(checkpoints, *sized)) {
      const Piece piece = pieceFor(batch);
      const NamedData values = optimizedValues(piece);
      const bool stillDiffers = std::ranges::any_of(outputs, [&](ValueId id) {
        return values.contains(nameOf(id)) && rounding_.isExceeded(id, plain.at(nameOf(id)), values.at(nameOf(id)));
      });
      if (!stillDiffers) return findInWholeModel(outputs);
      if (const auto nodes = faultyNodesIn(piece, values)) return {Verdict::Found, *nodes};
    }
    return {isUndecided_ ? Verdict::Unknown : Verdict::Rounding};
  }

 private:
  const std::string& nameOf(ValueId id) const { return model_.value(id).name; }

  // For a difference that goes away when inner values are read.
  LocalError findInWholeModel(const std::vector<ValueId>& outputs) {
    isCheckpoint_.assign(isCheckpoint_.size(), false);
    const Piece whole = pieceFor(outputs);
    if (const auto nodes = faultyNodesIn(whole, optimizedValues(whole))) return {Verdict::Found, *nodes};
    return {isUndecided_ ? Verdict::Unknown : Verdict::Rounding};
  }

  // In the order of the graph. What follows from constants alone stays with the pieces that read it.
  std::vector<ValueId> checkpointsBefore(const std::vector<ValueId>& outputs, const Model* optimized,
                                         const Shapes& sized) const {
    const std::vector<bool> needed = nodesNeededFor(model_, outputs);
    std::vector<bool> varies(model_.valueSlots());
    for (const ValueId id : model_.mainGraph().inputs) varies[id.index] = isFed(model_, id);
    std::vector<ValueId> checkpoints;
    for (const NodeId id : model_.sortedNodes(model_.mainGraph().id)) {
      const Node& node = model_.node(id);
      const bool dependsOnRun =
          ops::isRandom(model_, node) ||
          std::ranges::any_of(valuesReadBy(model_, id), [&](ValueId input) { return input && varies[input.index]; });
      for (const ValueId output : node.outputs) {
        if (!output || !needed[id.index]) continue;
        varies[output.index] = dependsOnRun;
        const ValueKind kind = sized.of(output).kind;
        const bool survives = dependsOnRun && optimized && optimized->findValue(nameOf(output)) &&
                              (kind == ValueKind::Tensor || kind == ValueKind::Unknown);
        if (survives || std::ranges::count(outputs, output) > 0) checkpoints.push_back(output);
      }
    }
    return checkpoints;
  }

  static std::vector<std::vector<ValueId>> inBatches(const std::vector<ValueId>& values, const Shapes& sized) {
    std::vector<std::vector<ValueId>> batches;
    double bytes = mostBytesAtOnce;
    for (const ValueId id : values) {
      if (bytes >= mostBytesAtOnce) {
        batches.emplace_back();
        bytes = 0;
      }
      batches.back().push_back(id);
      const ValueShape& shape = sized.of(id);
      bytes +=
          static_cast<double>(elementCount(shape.dims().value_or(Dims{})).value_or(0)) * elementBytes(shape.element);
    }
    return batches;
  }

  Piece pieceFor(const std::vector<ValueId>& results) const {
    std::vector<bool> isInside(model_.nodeSlots());
    std::set<ValueId> inputs;
    std::vector<NodeId> pending;
    for (const ValueId id : results) pending.push_back(model_.producer(id));
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (!id || isInside[id.index]) continue;
      isInside[id.index] = true;
      for (const ValueId input : valuesReadBy(model_, id)) {
        if (!input) continue;
        if (isCheckpoint_[input.index] || run_.feeds.data.contains(nameOf(input))) {
          inputs.insert(input);
        } else {
          pending.push_back(model_.producer(input));
        }
      }
    }
    return {.results = results,
            .nodes = filtered(model_.sortedNodes(model_.mainGraph().id),
                              [&](NodeId id) { return bool(isInside[id.index]); }),
            .inputs = {inputs.begin(), inputs.end()}};
  }

  // The piece's inputs and results, and the model's outputs. Empty if the model does not run with them exposed.
  NamedData optimizedValues(const Piece& piece) const {
    ModelEditor editor(run_.analysis->model);
    std::set<ValueId> exposed(piece.results.begin(), piece.results.end());
    exposed.insert(piece.inputs.begin(), piece.inputs.end());
    for (const ValueId id : exposed)
      if (model_.producer(id) && !model_.isGraphOutput(id)) editor.mainGraph().outputs.push_back(id);
    RunResult result = experiment_.run(editor.finish(), run_.feeds.data, run_.config);
    if (!result.failure) result.outputs.insert(run_.feeds.data.begin(), run_.feeds.data.end());
    return std::move(result.outputs);
  }

  PieceModel cutOut(const Piece& piece, const NamedData& values) const {
    Rewriter rewriter(run_.analysis->model);
    ModelEditor& editor = rewriter.editor();
    const Graph& main = model_.mainGraph();
    const std::set<NodeId> inside(piece.nodes.begin(), piece.nodes.end());
    for (const NodeId id : main.nodes) {
      if (!inside.contains(id)) rewriter.removeNode(id);
      // A stored shape may be untrue, and would then mislead this run too.
      for (const ValueId output : model_.node(id).outputs)
        if (output && model_.value(output).declared.shape) editor.value(output).declared.shape.reset();
    }
    PieceModel cut{.feeds = run_.feeds.data};
    std::map<ValueId, ValueId> computedAs;
    for (const ValueId id : piece.inputs) {
      if (!model_.producer(id)) continue;
      const Datum& value = cut.feeds[nameOf(id)] = values.at(nameOf(id));
      if (rewriter.producer(id)) computedAs[id] = rewriter.detach(id);
      if (value.isTensor()) editor.value(id).declared = {.kind = ValueKind::Tensor, .element = value.tensor.type()};
      editor.mainGraph().inputs.push_back(id);
    }
    std::vector<ValueId> outputs;
    for (const ValueId id : piece.results) outputs.push_back(computedAs.contains(id) ? computedAs.at(id) : id);
    rewriter.setGraphOutputs(main.id, outputs);
    for (const ValueId id : main.initializers)
      if (!model_.isGraphInput(id)) rewriter.pruneConstant(id);
    cut.model = rewriter.finish();
    for (size_t i = 0; i < outputs.size(); ++i) cut.resultNames[piece.results[i]] = cut.model->value(outputs[i]).name;
    return cut;
  }

  RunResult runPlain(const PieceModel& cut, const NamedData& feeds) const {
    return experiment_.run(cut.model, feeds, reference_.config);
  }

  std::optional<std::vector<NodeId>> faultyNodesIn(const Piece& piece, const NamedData& values) {
    const std::optional<PieceModel> cut = values.empty() ? std::nullopt : std::optional(cutOut(piece, values));
    const RunResult plain = cut ? runPlain(*cut, cut->feeds) : RunResult{.failure = RunFailure{}};
    if (plain.failure) {
      isUndecided_ = true;
      return {};
    }
    for (const ValueId id : piece.results) {
      const Datum& expected = plain.outputs.at(cut->resultNames.at(id));
      if (!rounding_.isExceeded(id, expected, values.at(nameOf(id)), Rounding::wideMargin)) continue;
      const Piece own = pieceFor({id});
      if (isGuilty(own, values, expected)) return own.nodes;
    }
    return {};
  }

  bool isGuilty(const Piece& piece, const NamedData& values, const Datum& expected) {
    const double error = squaredError(expected, values.at(nameOf(piece.results.front())));
    // A runtime may compute float16 in float32, so that only the copy that we read has overflowed.
    const bool readsOverflow =
        std::ranges::any_of(piece.inputs, [&](ValueId id) { return overflowedInNarrowType(values.at(nameOf(id))); });
    const bool isRandom =
        std::ranges::any_of(piece.nodes, [&](NodeId id) { return ops::isRandom(model_, model_.node(id)); });
    if (isRandom && piece.nodes.size() == 1) return false;
    if (isRandom || readsOverflow || error == 0 || ++suspects_ > mostSuspects) {
      isUndecided_ = true;
      return false;
    }
    return error > guiltyRatio * sensitivityOf(piece, values, expected);
  }

  // The squared error that rounding in its inputs causes. It also shows a kernel that differs from run to run.
  double sensitivityOf(const Piece& piece, const NamedData& values, const Datum& expected) const {
    const ValueId result = piece.results.front();
    const PieceModel cut = cutOut(piece, values);
    double largest = 0;
    for (const double direction : {1, -1}) {
      NamedData feeds = cut.feeds;
      for (const ValueId id : piece.inputs) {
        Datum& fed = feeds.at(nameOf(id));
        if (!fed.isTensor() || (isInteger(fed.tensor.type()) && !rounding_.isQuantized(result))) continue;
        const double share = direction * rounding_.toleranceOf(result) / 4;
        fed = nudged(fed.tensor, share).value_or(fed.tensor);
      }
      const RunResult moved = runPlain(cut, feeds);
      if (moved.failure) return std::numeric_limits<double>::infinity();
      largest = std::max(largest, squaredError(expected, moved.outputs.at(cut.resultNames.at(result))));
    }
    return largest;
  }

  const Experiment& experiment_;
  const DiagnosedRun& run_;
  const Model& model_;
  const Rounding& rounding_;
  const ReferenceRun& reference_;
  std::vector<bool> isCheckpoint_;
  int suspects_ = 0;
  bool isUndecided_ = false;  // Some piece could not be judged.
};

}  // namespace

LocalError findLocalError(const Experiment& experiment, const DiagnosedRun& run, const Rounding& rounding,
                          const std::vector<ValueId>& outputs, const ReferenceRun& reference) {
  return LocalSearch(experiment, run, rounding, reference).find(outputs);
}

}  // namespace onnxscope::optimizer
