#include "app/services/convert/batch_run.h"

#include <algorithm>

#include "app/services/convert/model_parts.h"
#include "core/base/guarded.h"
#include "core/shapes/infer.h"
#include "providers/worker/stepper.h"

namespace onnxscope::convert {
namespace {

class BatchRunner {
 public:
  BatchRunner(Worker& worker, const BatchRun& batch, const Progress& progress)
      : worker_(worker),
        batch_(batch),
        model_(*batch.model),
        progress_(progress),
        quiet_{.isCancelled = progress.isCancelled} {}

  BatchOutcome run() {
    if (batch_.count == 0) return outcome_;
    progress_.report(batch_.stage, 0);
    const NamedData firstFeeds = batch_.feeds(0);
    planParts(firstFeeds);
    const size_t groupSize = parts_.size() == 1 ? 1 : runsInGroup(firstFeeds);
    for (size_t first = 0; first < batch_.count && !outcome_.failure; first += groupSize)
      runGroup(first, std::min(groupSize, batch_.count - first));
    return outcome_;
  }

 private:
  // Always for the first feeds. The shapes are inferred once, and only if they are needed.
  std::optional<Dims> dimsOf(ValueId id, const NamedData& feeds) {
    if (!shapes_) shapes_ = shapesForFeeds(model_, feeds, quiet_);
    return shapes_->of(id).dims();
  }

  void planParts(const NamedData& feeds) {
    std::map<ValueId, int64_t> watchedBytes;
    for (const ValueId id : batch_.watched) {
      if (model_.value(id).graph != model_.mainGraph().id) {
        inSubgraphs_.insert(id);
        continue;
      }
      const std::optional<Dims> dims = dimsOf(id, feeds);
      watchedBytes[id] = 4 * (dims ? elementCount(*dims).value_or(0) : 0);
      watchedByName_[model_.value(id).name] = id;
    }
    parts_ = cutIntoParts(model_, watchedBytes);
    partModels_.resize(parts_.size());
    if (parts_.size() == 1 && watchedBytes.empty()) partModels_.front() = batch_.model;
    outcome_.parts = parts_.size();
  }

  // Each part is loaded once for a group of runs, whose values wait in memory for the next part.
  size_t runsInGroup(const NamedData& feeds) {
    constexpr int64_t mostBytesWaiting = 256 << 20;
    constexpr int64_t mostRuns = 256;
    constexpr int64_t elementsOfUnknownShape = 1 << 20;
    int64_t waiting = 1;
    for (const auto& [name, datum] : feeds) waiting += byteSize(datum);
    for (const ModelPart& part : std::span(parts_).first(parts_.size() - 1)) {
      for (const ValueId id : part.gives) {
        if (std::ranges::count(part.spent, id) > 0) continue;
        const std::optional<Dims> dims = dimsOf(id, feeds);
        waiting += 4 * (dims ? elementCount(*dims).value_or(0) : elementsOfUnknownShape);
      }
    }
    return std::clamp<int64_t>(mostBytesWaiting / waiting, 1, mostRuns);
  }

  void show(const NamedData& data) const {
    for (const auto& [name, datum] : data)
      if (const auto id = watchedByName_.find(name); id != watchedByName_.end() && datum.isTensor())
        batch_.watch(id->second, datum.tensor);
  }

  void runGroup(size_t first, size_t count) {
    std::vector<NamedData> feeds;
    for (size_t i = 0; i < count; ++i) show(feeds.emplace_back(batch_.feeds(first + i)));
    std::vector<NamedData> live = feeds;
    for (size_t part = 0; part < parts_.size(); ++part) {
      for (size_t i = 0; i < count; ++i) {
        const double done =
            static_cast<double>(first) + static_cast<double>(part * count + i) / static_cast<double>(parts_.size());
        progress_.report(batch_.stage, done / static_cast<double>(batch_.count));
        outcome_.failedSample = first + i;
        runPart(part, live[i], batch_.isTimed && first + i == 0);
        if (outcome_.failure) return;
        if (part + 1 == parts_.size()) finish(first + i, feeds[i], std::exchange(live[i], {}));
      }
    }
  }

  void finish(size_t index, const NamedData& feeds, NamedData live) const {
    NamedData outputs;
    for (const ValueId id : model_.mainGraph().outputs) outputs.insert(live.extract(model_.value(id).name));
    if (batch_.finish) batch_.finish(index, feeds, outputs);
  }

  void runPart(size_t index, NamedData& live, bool isTimed) {
    const ModelPart& part = parts_[index];
    if (part.gives.empty()) return;
    ModelPtr& model = partModels_[index];
    if (!model) model = modelOfPart(batch_.model, part, live);
    NamedData feeds;
    for (const ValueId input : model->mainGraph().inputs)
      if (const auto given = live.find(model->value(input).name); given != live.end()) feeds.insert(*given);
    const auto isInPart = [&](ValueId id) { return model->contains(id); };
    const bool steps = batch_.steps || std::ranges::any_of(inSubgraphs_, isInPart);
    const NamedData outputs = steps ? step(model, feeds) : runWhole(model, feeds, isTimed);
    show(outputs);
    for (const auto& [name, datum] : outputs) live[name] = datum;
    for (const ValueId id : part.spent) live.erase(model_.value(id).name);
  }

  NamedData runWhole(const ModelPtr& model, const NamedData& feeds, bool isTimed) {
    constexpr int mostRepeats = 20;
    const double enoughSeconds = 0.5 / static_cast<double>(parts_.size());
    const auto runOnce = [&] {
      return orThrow(worker_.run(model, feeds, batch_.config, {.seedRandomOperators = true}, quiet_));
    };
    RunResult result = runOnce();
    outcome_.failure = result.failure;
    if (!isTimed || result.failure) return std::move(result.outputs);
    // Other programs only ever make a run slower.
    double least = result.runSeconds;
    double spent = 0;
    for (int repeat = 0; repeat < mostRepeats && spent < enoughSeconds; ++repeat) {
      const RunResult again = runOnce();
      if (again.failure) break;
      least = std::min(least, again.runSeconds);
      spent += again.runSeconds;
    }
    outcome_.seconds += least;
    return std::move(result.outputs);
  }

  NamedData step(const ModelPtr& model, const NamedData& feeds) {
    Stepper stepper(worker_, model, feeds, batch_.config, inSubgraphs_.empty() ? 64 << 20 : Stepper::defaultBudget / 2);
    const StepState& state = stepper.state();
    do {
      orThrow(stepper.advance({.breakOnNonFinite = batch_.steps}, quiet_));
      if (state.reason == StepState::Reason::NonFinite) outcome_.madeNonFinite.insert(state.last);
    } while (state.reason == StepState::Reason::NonFinite);
    outcome_.failure = state.failure;
    if (state.failure) return {};
    for (const ValueId id : inSubgraphs_) {
      if (!state.observed.contains(id)) continue;
      const Result<Datum> value = stepper.value(id, quiet_);
      if (!value && value.error().cancelled) throw value.error();
      if (value && value->isTensor()) batch_.watch(id, value->tensor);
    }
    return orThrow(stepper.outputs(quiet_));
  }

  Worker& worker_;
  const BatchRun& batch_;
  const Model& model_;
  const Progress& progress_;
  Progress quiet_;
  ShapesPtr shapes_;
  std::vector<ModelPart> parts_;
  std::vector<ModelPtr> partModels_;
  std::map<std::string, ValueId, std::less<>> watchedByName_;  // Those of the main graph.
  std::set<ValueId> inSubgraphs_;
  BatchOutcome outcome_;
};

}  // namespace

BatchOutcome runBatch(Worker& worker, const BatchRun& batch, const Progress& progress) {
  return BatchRunner(worker, batch, progress).run();
}

ShapesPtr shapesForFeeds(const Model& model, const NamedData& feeds, const Progress& progress) {
  InferenceOptions options;
  for (const ValueId input : model.mainGraph().inputs)
    if (const auto feed = feeds.find(model.value(input).name); feed != feeds.end() && feed->second.isTensor())
      options.inputs[input] = {.dims = feed->second.tensor.dims()};
  return orThrow(inferShapes(model, options, {.isCancelled = progress.isCancelled}));
}

}  // namespace onnxscope::convert
