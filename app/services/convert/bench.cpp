#include "app/services/convert/bench.h"

#include <algorithm>
#include <cmath>

#include "app/services/common/measurable.h"
#include "app/services/diagnosed_run.h"
#include "app/services/proof/trial.h"
#include "core/base/guarded.h"
#include "core/diagnose/codes.h"
#include "core/shapes/multiply_adds.h"

namespace onnxscope::convert {
namespace {

constexpr int64_t mostBytesOfBaseline = 256 << 20;
// Some seconds of one core.
constexpr double mostMultiplyAddsOfProbe = 2e11;

struct SwitchRange {
  size_t first = 0;
  size_t count = 0;
  double harm = 0;
};

void appendPieces(std::vector<SwitchRange>& pieces, const SwitchRange& whole, size_t most) {
  const size_t count = std::min(most, whole.count);
  for (size_t i = 0; i < count; ++i) {
    const size_t first = whole.count * i / count;
    pieces.push_back({.first = whole.first + first, .count = whole.count * (i + 1) / count - first});
  }
}

}  // namespace

NamedData Bench::read(const Samples& samples, size_t index) const { return orThrow(samples.read(*original_, index)); }

BatchRun Bench::batchOn(const ModelPtr& model, const Samples& samples, std::string stage) const {
  return {.model = model,
          .config = config_,
          .stage = std::move(stage),
          .count = samples.size(),
          .feeds = [this, &samples](size_t index) { return read(samples, index); }};
}

void Bench::refuseIfFailed(const BatchRun& batch, const BatchOutcome& outcome, const Samples& samples) const {
  if (!outcome.failure) return;
  const std::string sample =
      samples.areGenerated() ? "generated values" : "the sample " + samples.name(outcome.failedSample % samples.size());
  refuse("The model must run before it can be converted. On {} it {}", sample,
         failureText(*batch.model, *outcome.failure));
}

Baseline Bench::baselineOf(const Samples& samples, bool isTimed) const {
  Baseline baseline;
  std::vector<size_t> held;
  int64_t bytes = 0;
  BatchRun batch = batchOn(original_, samples, "Running the original");
  batch.isTimed = isTimed;
  batch.finish = [&](size_t index, const NamedData&, const NamedData& outputs) {
    refuseUnmeasurable(*original_, outputs, samples, index);
    if (bytes > mostBytesOfBaseline) return;
    for (const auto& [name, datum] : outputs) bytes += byteSize(datum);
    held.push_back(index);
    baseline.outputs.push_back(outputs);
  };
  const BatchOutcome outcome = runBatch(worker_, batch, progress_);
  refuseIfFailed(batch, outcome, samples);
  baseline.samples = samples.subset(held);
  baseline.seconds = outcome.seconds;
  return baseline;
}

BatchOutcome Bench::measure(const ModelPtr& model, const Baseline& baseline, Mode mode, std::string stage) const {
  ModelAccuracy accuracy;
  BatchRun batch = batchOn(model, baseline.samples, std::move(stage));
  batch.isTimed = mode == Mode::Timed;
  batch.steps = mode == Mode::Stepped;
  batch.finish = [&](size_t index, const NamedData& feeds, const NamedData& outputs) {
    accuracy.add(feeds, baseline.outputs[index], outputs);
  };
  BatchOutcome outcome = runBatch(worker_, batch, progress_);
  outcome.accuracy = std::move(accuracy);
  return outcome;
}

std::optional<Edit> Bench::optimizerWorkaround(const ModelPtr& model, NamedData feeds) const {
  progress_.report("Finding why it fails");
  const RuntimeTraits traits = orThrow(worker_.describe(config_, quiet())).traits;
  const AnalysisPtr analysis = orThrow(analyse(model, {.given = std::move(feeds)}, traits, {}, quiet()));
  const auto run = Experiment::optional(runAndDiagnose(worker_, analysis, config_, {}, quiet()));
  if (!run || (*run)->diagnostics.empty()) return std::nullopt;
  const Diagnostic& found = (*run)->diagnostics.front();
  if (found.code != codes::optimizerFault || found.fixes.empty()) return std::nullopt;
  return found.fixes.front().edit;
}

void Bench::watch(const ModelPtr& model, const Samples& samples, std::vector<ValueId> values,
                  std::function<void(ValueId, const Tensor&)> watcher) const {
  if (values.empty()) return;
  BatchRun batch = batchOn(model, samples, "Calibrating");
  // With its values exposed, little of a model could be fused.
  batch.config.optimization = Optimization::None;
  batch.watched = std::move(values);
  batch.watch = std::move(watcher);
  batch.finish = [&](size_t index, const NamedData&, const NamedData& outputs) {
    refuseUnmeasurable(*original_, outputs, samples, index);
  };
  refuseIfFailed(batch, runBatch(worker_, batch, progress_), samples);
}

std::vector<double> Bench::harmsOf(const RoundingProbe& probe, const Baseline& baseline, double multiplyAdds) const {
  if (probe.count == 0) return {};
  constexpr size_t rangesRefined = 3;
  constexpr size_t piecesOfRange = 8;
  const auto runs = static_cast<size_t>(std::clamp(mostMultiplyAddsOfProbe / std::max(multiplyAdds, 1.0), 24.0, 256.0));
  const size_t samples = std::clamp<size_t>(runs / probe.count, 1, std::min<size_t>(4, baseline.samples.size()));
  std::vector<SwitchRange> ranges;
  appendPieces(ranges, {.count = probe.count}, runs);

  std::vector<double> harms(probe.count);
  while (!ranges.empty()) {
    std::vector<ModelAccuracy> accuracies(ranges.size());
    BatchRun batch = batchOn(probe.model, baseline.samples, "Measuring where rounding harms");
    // Optimising would take longer than all the runs, and fold every rounded weight into a copy.
    batch.config.optimization = Optimization::None;
    batch.count = ranges.size() * samples;
    batch.feeds = [&](size_t run) {
      Tensor switches = orThrow(Tensor::zeros(ElementType::Bool, {static_cast<int64_t>(probe.count)}));
      const SwitchRange& range = ranges[run / samples];
      std::ranges::fill(switches.mutableAs<bool>().subspan(range.first, range.count), true);
      NamedData feeds = read(baseline.samples, run % samples);
      feeds[probe.switches] = std::move(switches);
      return feeds;
    };
    batch.finish = [&](size_t run, const NamedData& feeds, const NamedData& outputs) {
      accuracies[run / samples].add(feeds, baseline.outputs[run % samples], outputs);
    };
    // A rounding can make a run fail, as when it changes a size. Those after it are then taken for harmless.
    const BatchOutcome outcome = runBatch(worker_, batch, progress_);
    for (size_t i = 0; i < ranges.size(); ++i) {
      const bool hasFailed =
          outcome.failure && outcome.failure->stage == RunFailure::Stage::Run && outcome.failedSample / samples == i;
      ranges[i].harm = hasFailed ? 1 : std::min(accuracies[i].noiseShare(), 1.0);
      std::fill_n(&harms[ranges[i].first], ranges[i].count, ranges[i].harm / static_cast<double>(ranges[i].count));
    }
    std::erase_if(ranges, [](const SwitchRange& range) { return range.count == 1; });
    std::ranges::sort(ranges, std::greater(), &SwitchRange::harm);
    ranges.resize(std::min(ranges.size(), rangesRefined));
    for (const SwitchRange& range : std::exchange(ranges, {})) appendPieces(ranges, range, piecesOfRange);
  }
  return harms;
}

std::vector<double> workOfNodes(const Model& model, const NamedData& feeds, const Progress& progress) {
  constexpr double workPerElement = 32;
  const ShapesPtr shapes = shapesForFeeds(model, feeds, progress);
  std::vector<double> work(model.nodeSlots());
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    const std::optional<int64_t> multiplyAdds = multiplyAddsOf(*shapes, node).constant();
    const std::optional<Dims> dims = node.output(0) ? shapes->of(node.output(0)).dims() : std::nullopt;
    if (multiplyAdds && dims) {
      work[id.index] =
          static_cast<double>(*multiplyAdds) + workPerElement * static_cast<double>(elementCount(*dims).value_or(0));
    } else if (const WeightPtr weight = node.input(1) ? model.constant(node.input(1)) : nullptr) {
      work[id.index] = static_cast<double>(weight->count());
    }
  }
  return work;
}

double excessNoise(const ModelAccuracy& accuracy, const Quality& quality) {
  constexpr double margin = 1.4;
  double excess = 0;
  if (quality.snrDb) excess = accuracy.noiseShare() * std::pow(10, *quality.snrDb / 10);
  if (quality.cosine) excess = std::max(excess, (1 - accuracy.cosine()) / std::max(1 - *quality.cosine, 1e-12));
  return excess * margin;
}

}  // namespace onnxscope::convert
