#include "app/services/culprits/study.h"

#include <algorithm>

#include "app/services/culprits/counterparts.h"
#include "app/services/culprits/harm.h"
#include "app/services/culprits/reasons.h"
#include "core/base/text.h"
#include "core/ops/ops.h"
#include "core/passes/precision/quantized/integer_operators.h"

namespace onnxscope::culprits {
namespace {

// The work of all trials together, were each a whole run. It is counted and not timed, so that results repeat.
constexpr double workOfTrials = 5e11;
constexpr double fewestRuns = 64;
constexpr double mostRuns = 4096;
constexpr size_t mostSamples = 16;
constexpr size_t mostRefined = 10;
constexpr size_t mostExplained = 50;
// Float32 differs by less between two runtimes.
constexpr double equalDb = 80;
// A figure that is this much worse has twice the noise.
constexpr double twiceDb = 3;

std::vector<ValueId> valuesOf(const RoundedTensor& rounding) {
  return rounding.isHalf() ? rounding.halves : std::vector{rounding.pairs.front().result};
}

class Investigator {
 public:
  Investigator(const Experiment& experiment, AccuracyMeter& meter, const ConfiguredModel& converted,
               const ModelPtr& original, const ModelAccuracy& measured)
      : experiment_(experiment),
        meter_(meter),
        config_(converted.config),
        original_(*original),
        measured_(measured),
        study_{.roundings = orThrow(
                   findRoundings(converted.model, narrowerTypes(*converted.model, *original), experiment.quiet())),
               .culprits = {.original = {original}}},
        all_(study_.roundings.all),
        model_(*study_.roundings.form.model) {
    samples_.push_back(measured.worstSample());
    const size_t count = std::min(meter.samples().size(), mostSamples);
    for (size_t i = 0; i < count; ++i) {
      const size_t sample = i * meter.samples().size() / count;
      if (sample != samples_.front() && samples_.size() < count) samples_.push_back(sample);
    }
  }

  Study run() {
    study_.culprits.roundings = all_.size();
    feeds_ = meter_.feeds(samples_.front());
    startWithClosestWeights();
    for (size_t index = 0; index < all_.size(); ++index) {
      if (replay_->canTry(index)) triable_.push_back(index);
    }
    const auto runs = static_cast<size_t>(std::clamp(workOfTrials / replay_->work(feeds_), fewestRuns, mostRuns));
    const HarmMeter harm(*replay_, experiment_, config_.threads);
    measureTogether(harm);
    trials_ = harm.screen(triable_, overflowing(), runs, feeds_);
    sortTrials();
    profileWorst(mostExplained);
    measureOnOtherSamples(harm, runs);
    report();
    return std::move(study_);
  }

 private:
  bool hasWeightBeyondRounding() const {
    for (size_t index = 0; index < all_.size(); ++index) {
      if (!all_[index].isWeight || all_[index].isHalf()) continue;
      const ValueId value = valuesOf(all_[index]).front();
      const Tensor* exact = replay_->exact(value);
      if (!exact || exact->rank() < 2) continue;
      const auto [rounded, range] = replay_->roundedAlone(index, value);
      if (signalAndNoise(*exact, rounded).noise > static_cast<double>(exact->count()) * range.step * range.step / 4)
        return true;
    }
    return false;
  }

  // The original's weights as they are, unless the converter gave them factors that it made up for.
  void startWithClosestWeights() {
    experiment_.report("Matching the two models");
    const Counterparts plain = findCounterparts(study_.roundings, original_, experiment_.quiet());
    const NamedData expected = meter_.referenceRun(samples_.front()).outputs;
    const auto start = [&](Rescaling rescaling) {
      experiment_.report("Running without rounding");
      replay_.reset();
      study_.culprits.original.rescaling = rescaling;
      study_.counterparts = rescaled(plain, study_.roundings, rescaling);
      replay_.emplace(study_.roundings, study_.counterparts, experiment_, config_).start(feeds_);
      ModelAccuracy accuracy;
      accuracy.add(feeds_, expected, replay_->outputs());
      return accuracy.snrDb();
    };
    unroundedDb_ = start(Rescaling::None);
    // Factors that cancel between two layers change nothing while all weights are the original's.
    bool mayHaveFactors = hasWeightBeyondRounding();
    const double realDb = measured_.empty() ? equalDb : measured_.worst().accuracy.snrDbOf(samples_.front());
    Rescaling best = Rescaling::None;
    const bool hasStoredIntegers =
        std::ranges::any_of(all_, [](const RoundedTensor& each) { return each.isWeight && !each.isHalf(); });
    for (const Rescaling rescaling : {Rescaling::ByChannel, Rescaling::Any}) {
      if ((unroundedDb_ >= equalDb && !mayHaveFactors) || !hasStoredIntegers) break;
      const double snrDb = start(rescaling);
      const bool areHarmless = mayHaveFactors && rescaling == Rescaling::ByChannel && snrDb > realDb + twiceDb;
      mayHaveFactors = false;
      if (snrDb < unroundedDb_ + twiceDb && !areHarmless) continue;
      unroundedDb_ = std::max(unroundedDb_, snrDb);
      best = rescaling;
    }
    if (best != study_.culprits.original.rescaling) start(best);
  }

  // The weights, the activations, and all at once, which also shows how the error grows along the graph.
  void measureTogether(const HarmMeter& harm) {
    experiment_.report("Running with every rounding");
    std::vector<Trial> kinds(2);
    for (const size_t index : triable_) kinds[all_[index].isWeight ? 0 : 1].roundings.push_back(index);
    harm.measure(kinds, feeds_, {});
    if (!kinds[0].roundings.empty()) study_.culprits.weightsSnrDb = kinds[0].accuracy.snrDb();
    if (!kinds[1].roundings.empty()) study_.culprits.activationsSnrDb = kinds[1].accuracy.snrDb();

    const auto observe = [&](size_t rounding, ValueId value, const Tensor&, const Tensor& after) {
      if (const Tensor* exact = replay_->exact(value)) totalDb_[rounding] = signalAndNoise(*exact, after).decibels();
    };
    simulated_.add(feeds_, meter_.referenceRun(samples_.front()).outputs, replay_->outputsWith(triable_, observe));
  }

  // Those in float16 whose values it cannot hold. Their readers must then stay in float32 too.
  std::vector<size_t> overflowing() {
    std::vector<size_t> found;
    for (const size_t index : triable_) {
      RoundedTensor& rounding = all_[index];
      std::vector<ValueId> pending = rounding.halves;
      std::erase_if(pending, [&](ValueId id) { return !overflows(id, rounding.type); });
      if (!pending.empty()) found.push_back(index);
      std::unordered_set<NodeId> seen;
      while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        for (const Use& use : model_.uses(id)) {
          if (!study_.roundings.converted->contains(use.node) || !seen.insert(use.node).second) continue;
          if (std::ranges::count(rounding.nodes, use.node) == 0) rounding.nodes.push_back(use.node);
          const Node& reader = model_.node(use.node);
          if (quantized::movesValues(reader) && overflows(reader.output(0), rounding.type))
            pending.push_back(reader.output(0));
        }
      }
    }
    return found;
  }

  bool overflows(ValueId id, ElementType type) const {
    return id && replay_->exact(id) && exceeds(*replay_->exact(id), limitsOf(type).second);
  }

  void sortTrials() { std::ranges::stable_sort(trials_, std::greater(), &Trial::harmOfEach); }

  // All on more samples if there is time, and otherwise the worst.
  void measureOnOtherSamples(const HarmMeter& harm, size_t runs) {
    const size_t forAll = runs / 2 / std::max<size_t>(triable_.size(), 1);
    const size_t forWorst = std::max({forAll, runs / 16 / mostRefined, size_t{2}});
    for (size_t turn = 1; turn < std::min(forWorst, samples_.size()); ++turn) {
      feeds_ = meter_.feeds(samples_[turn]);
      replay_->start(feeds_);
      const size_t count = turn < forAll ? trials_.size() : std::min(trials_.size(), mostRefined);
      harm.measure(std::span(trials_).first(count), feeds_, "Measuring on " + meter_.samples().name(samples_[turn]));
      if (turn < forAll) sortTrials();
      profileWorst(turn < forAll ? mostExplained : mostRefined);
    }
    sortTrials();
  }

  // Each keeps the profile of the sample on which it did the most harm.
  void profileWorst(size_t count) {
    for (const Trial& trial : std::span(trials_).first(std::min(count, trials_.size()))) {
      if (trial.roundings.size() > 1 || trial.harm() == 0) continue;
      const size_t index = trial.roundings.front();
      const bool isWorstSoFar = trial.accuracy.worstSample() + 1 == trial.accuracy.samples();
      if (profiles_.contains(index) && (!isWorstSoFar || all_[index].isWeight)) continue;
      experiment_.report("Looking at the values");
      std::optional<Profiled> worst;
      for (const ValueId value : valuesOf(all_[index])) {
        const Tensor* exact = replay_->exact(value);
        if (!exact) continue;
        const auto [rounded, grid] = replay_->roundedAlone(index, value);
        const Profiled next{value, profileRounding(*exact, rounded, grid, channelAxisOf(all_[index], value, *exact))};
        if (!worst || next.profile.error.noiseShare() > worst->profile.error.noiseShare()) worst = next;
      }
      if (worst) profiles_[index] = *worst;
    }
  }

  // Of a weight, the axis of the channels that it computes.
  int channelAxisOf(const RoundedTensor& rounding, ValueId value, const Tensor& tensor) const {
    if (tensor.rank() < 2) return -1;
    if (!rounding.isWeight || model_.uses(value).empty()) return tensor.rank() == 4 ? 1 : tensor.rank() - 1;
    const Node& reader = model_.node(model_.uses(value).front().node);
    const bool isTransposed = reader.is("Gemm") && reader.intAttribute("transB").value_or(0) != 0;
    if (reader.is("ConvTranspose")) return 1;
    return ops::isAnyOf(reader, {"Conv", "Gather", "Transpose"}) || isTransposed ? 0 : tensor.rank() - 1;
  }

  Culprit culpritOf(const Trial& trial) const {
    const size_t index = trial.roundings.front();
    const RoundedTensor& rounding = all_[index];
    Culprit culprit{.key = rounding.key,
                    .node = rounding.node,
                    .nodes = rounding.nodes,
                    .isWeight = rounding.isWeight,
                    .type = rounding.type,
                    .snrDb = trial.accuracy.snrDb(),
                    .samples = trial.accuracy.samples(),
                    .position = index};
    if (totalDb_.contains(index)) culprit.totalSnrDb = totalDb_.at(index);
    ValueId key = rounding.key;
    if (const auto profiled = profiles_.find(index); profiled != profiles_.end()) {
      culprit.profile = profiled->second.profile;
      culprit.ownSnrDb = culprit.profile->error.decibels();
      explain(culprit);
      if (rounding.isHalf() && !rounding.isWeight) {
        key = profiled->second.value;
        culprit.node = study_.roundings.converted->producer(key);
      }
    }
    const auto known = study_.counterparts.find(key);
    if (known == study_.counterparts.end()) {
      const ValueId source = rounding.isHalf() ? ValueId{} : rounding.pairs.front().source;
      culprit.tensor = source ? model_.value(source).name : study_.roundings.converted->value(key).name;
      return culprit;
    }
    const ValueId former = known->second.value;
    const auto readers = original_.uses(former);
    culprit.tensor = original_.value(former).name;
    culprit.originalNode = original_.producer(former);
    if ((rounding.isWeight || !culprit.originalNode) && !readers.empty()) culprit.originalNode = readers.front().node;
    return culprit;
  }

  void report() {
    int64_t grouped = 0;
    double worstGroupDb = SignalAndNoise::mostDecibels;
    for (const Trial& trial : trials_) {
      if (trial.harm() == 0) continue;
      std::ranges::copy(trial.roundings, std::back_inserter(study_.order));
      if (trial.roundings.size() == 1) {
        study_.culprits.ranked.push_back(culpritOf(trial));
      } else {
        grouped += std::ssize(trial.roundings);
        worstGroupDb = std::min(worstGroupDb, trial.accuracy.snrDb());
      }
    }
    noteUnmeasured();
    noteWhatRoundingDoesNotExplain(study_.culprits.notes.empty());
    if (grouped > 0) {
      note(fmt::format("To save time, {} were measured only in groups, of which the worst leaves {}.",
                       counted(grouped, "rounding"), decibelText(worstGroupDb)));
    }
  }

  void noteWhatRoundingDoesNotExplain(bool isAllMeasured) {
    if (measured_.empty() || simulated_.empty()) return;
    const double realDb = measured_.worst().accuracy.snrDbOf(samples_.front());
    const double simulatedDb = simulated_.snrDb();
    const bool hasHalves = std::ranges::any_of(all_, &RoundedTensor::isHalf);
    if (unroundedDb_ < std::min(realDb + 2 * twiceDb, equalDb)) {
      const std::string left = decibelText(unroundedDb_);
      note(isAllMeasured
               ? fmt::format("Rounding is not the only cause: with none, the model reaches only {}. Its graph or its "
                             "weights differ from the original's in another way.",
                             left)
               : fmt::format("Without the roundings that were measured, the model reaches only {}.", left));
    } else if (realDb < std::min(simulatedDb - 2 * twiceDb, equalDb) &&
               realDb > 2 * twiceDb - SignalAndNoise::mostDecibels) {
      note(fmt::format(
          "The provider adds an error of its own: it gives {} on the worst sample, and the rounding alone {}. "
          "It may quantise more than the graph says, or its 8-bit kernels may saturate on this processor.",
          decibelText(realDb), decibelText(simulatedDb)));
    }
    constexpr double goodHalfDb = 30;
    if (hasHalves && simulatedDb < std::min(realDb - 2 * twiceDb, goodHalfDb)) study_.culprits.inTrueHalf = simulated_;
  }

  void noteUnmeasured() {
    const Model& converted = *study_.roundings.converted;
    std::vector<std::string> weights;
    std::vector<std::string> nodes;
    for (size_t index = 0; index < all_.size(); ++index) {
      const RoundedTensor& rounding = all_[index];
      if (replay_->canTry(index)) continue;
      const Tensor* values = replay_->exact(valuesOf(rounding).front());
      if (rounding.isWeight && values && values->count() > 1) weights.push_back(converted.value(rounding.key).name);
      if (!rounding.isWeight && model_.value(valuesOf(rounding).front()).graph != model_.mainGraph().id)
        nodes.push_back(converted.displayName(rounding.node));
    }
    for (const NodeId id : study_.roundings.unknown) nodes.push_back(converted.displayName(id));
    if (!weights.empty())
      note(fmt::format("Not measured, since the original has no such weight: {}.", listed(weights, "and", 3)));
    if (!nodes.empty()) note(fmt::format("The rounding in {} could not be measured.", listed(nodes, "and", 3)));
  }

  void note(std::string text) { study_.culprits.notes.push_back(std::move(text)); }

  struct Profiled {
    ValueId value;
    RoundingProfile profile;
  };

  const Experiment& experiment_;
  AccuracyMeter& meter_;
  ProviderConfig config_;
  const Model& original_;
  const ModelAccuracy& measured_;
  Study study_;
  std::vector<RoundedTensor>& all_;
  const Model& model_;  // The pair form.

  std::vector<size_t> samples_;  // The worst first.
  NamedData feeds_;              // Of the replay's current sample.
  std::optional<Replay> replay_;
  std::vector<size_t> triable_;
  std::vector<Trial> trials_;
  std::map<size_t, Profiled> profiles_;
  // On the worst sample.
  double unroundedDb_ = 0;
  ModelAccuracy simulated_;
  std::map<size_t, double> totalDb_;
};

}  // namespace

NarrowTypes narrowerTypes(const Model& converted, const Model& original) {
  const NarrowTypes ours = narrowTypesOf(converted);
  const NarrowTypes theirs = narrowTypesOf(original);
  return {.integers = ours.integers && !theirs.integers, .halves = ours.halves && !theirs.halves};
}

Study studyRoundings(const Experiment& experiment, AccuracyMeter& meter, const ConfiguredModel& converted,
                     const ModelPtr& original, const ModelAccuracy& measured) {
  return Investigator(experiment, meter, converted, original, measured).run();
}

}  // namespace onnxscope::culprits
