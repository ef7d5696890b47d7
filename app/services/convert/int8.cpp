#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/services/convert/bench.h"
#include "core/base/guarded.h"
#include "core/model/weight_data.h"
#include "core/passes/change_opset.h"
#include "core/passes/precision/int8/equalize.h"
#include "core/passes/precision/int8/retreat.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope::convert {
namespace {

using int8::Form;
using int8::Layer;
using int8::Retreat;

// With no accuracy given, this much is spent on the way to a good one, where it pays.
constexpr Retreat::Spending cheapLimits{.work = 0.1, .bytes = 0.03};
constexpr double leastCheapYield = 2;
constexpr Quality goodQuality{.snrDb = 38.5};
// And this much on reaching the default. Past it, the model would hardly be in int8.
constexpr Retreat::Spending defaultLimits{.work = INFINITY, .bytes = 0.15};
// Or this much, if the accuracy is then kept. A fifth of the size is still saved.
constexpr Retreat::Spending lastLimits{.work = INFINITY, .bytes = 0.55};
constexpr Retreat::Spending noLimits{.work = INFINITY, .bytes = INFINITY};

std::string_view titleOf(const Layer& layer, Form form) {
  if (form == Form::Float) return "Kept in float32, for accuracy";
  if (layer.kind == Layer::Kind::Table) return "Table in int8, with a scale for each row";
  if (form == Form::WeightsOnly) return "Weights only: stored in int8, computed in float32";
  return layer.kind == Layer::Kind::Convolution ? "Static: computed in int8, with calibrated scales"
                                                : "Dynamic: computed in int8, with the input's scale found on each run";
}

class Int8Converter {
 public:
  explicit Int8Converter(const Task& task) : task_(task), bench_(task.bench) {}

  Candidate convert() {
    bench_.progress().report("Folding the weights");
    plan_ = startPlan(int8::withFoldedWeights(task_.model, eigen::evaluate, bench_.progress()));
    if (plan_.layers.empty()) return {};
    raiseOpset();
    calibrate();
    if (const auto [model, convolutions] = int8::equalize(plan_, bench_.progress()); !convolutions.empty()) {
      plan_ = startPlan(model);
      calibrate();
      smoothed_ = convolutions;
    }
    int8::finishPlan(plan_, bench_.progress());
    forms_ = int8::fastestForms(plan_);
    rounded_.emplace(plan_, bench_.progress());
    tune();
    if (std::ranges::count(forms_, Form::Float) == std::ssize(forms_)) return {.hadCandidates = true};
    describe();
    return result_;
  }

 private:
  int8::Plan startPlan(const ModelPtr& model) const {
    return int8::startPlan(model, !task_.calibration.areGenerated());
  }

  void raiseOpset() {
    const int64_t opset = int8::leastOpset(plan_);
    if (plan_.model->opset() >= opset) return;
    plan_ = startPlan(orThrow(changeOpset(opset).apply(plan_.model, bench_.progress())));
    raisedOpset_ = opset;
  }

  void calibrate() {
    bench_.watch(plan_.model, task_.calibration, plan_.calibration.watchedValues(),
                 [&](ValueId id, const Tensor& tensor) { plan_.calibration.add(id, tensor); });
  }

  // Nothing if the model fails, which judging it will report.
  std::optional<ModelAccuracy> tryForms() {
    result_.model = int8::writeModel(plan_, forms_, *rounded_, bench_.progress());
    BatchOutcome measured = bench_.measure(result_.model, task_.tuning, Bench::Mode::Whole, "Trying it in int8");
    return measured.failure ? std::nullopt : std::optional(std::move(measured.accuracy));
  }

  // The harms of one probe, whose work is about that of the model.
  std::vector<double> harmsOf(const std::vector<Rounding>& roundings) const {
    return bench_.harmsOf(makeRoundingProbe(plan_.model, roundings), task_.tuning,
                          std::accumulate(workOfNodes_.begin(), workOfNodes_.end(), 0.0));
  }

  Retreat planRetreat() {
    const std::vector<int8::NoiseSource> sources = int8::noiseSourcesOf(plan_, *rounded_);
    std::vector<Rounding> roundings;
    for (const int8::NoiseSource& source : sources) roundings.push_back(source.rounding);
    std::vector<double> work;
    for (const Layer& layer : plan_.layers) work.push_back(workOfNodes_[layer.reader.node.index]);
    return {plan_, sources, harmsOf(roundings), work};
  }

  struct Attempt {
    std::vector<Form> forms;
    ModelPtr model;
    std::optional<ModelAccuracy> accuracy;
    bool neededFloat = false;  // To reach the quality, and not just because it was cheap.
  };

  bool reachesQuality(const Attempt& attempt) const {
    return attempt.accuracy && task_.quality.isReachedBy(*attempt.accuracy);
  }

  // The harms say which steps to take, and each real run how many more are needed.
  Attempt retreatFrom(const Attempt& fastest, Retreat retreat, const Retreat::Spending& mostSpent) {
    constexpr int mostTrials = 8;
    forms_ = fastest.forms;
    result_.model = fastest.model;
    std::optional<ModelAccuracy> accuracy = fastest.accuracy;
    const auto reduceNoise = [&](double excess, const Retreat::Spending& limits, double leastYield) {
      const double wanted = retreat.expectedNoise() / excess;
      while (retreat.step(limits, leastYield) && retreat.expectedNoise() > wanted) continue;
      if (retreat.forms() == forms_) return false;
      forms_ = retreat.forms();
      accuracy = tryForms();
      return true;
    };
    if (!task_.isQualityGiven) reduceNoise(excessNoise(*accuracy, goodQuality), cheapLimits, leastCheapYield);
    const auto cheapFloats = std::ranges::count(forms_, Form::Float);
    for (int trial = 0; trial < mostTrials && accuracy; ++trial) {
      const double excess = excessNoise(*accuracy, task_.quality);
      // Large errors do not add up, so it takes them on in several trials.
      if (excess <= 1 || !reduceNoise(std::min(excess, 10.0), task_.isQualityGiven ? noLimits : mostSpent, 0)) break;
    }
    return {forms_, result_.model, accuracy, std::ranges::count(forms_, Form::Float) > cheapFloats};
  }

  // The harm of most weights is first estimated from that of their inputs. If that ends badly, it is measured.
  void tune() {
    const std::optional<ModelAccuracy> accuracy = tryForms();
    if (!accuracy || excessNoise(*accuracy, task_.isQualityGiven ? task_.quality : goodQuality) <= 1) return;
    const Attempt fastest{forms_, result_.model, accuracy};
    workOfNodes_ = workOfNodes(*plan_.model, bench_.read(task_.tuning.samples, 0), bench_.quiet());
    Retreat retreat = planRetreat();
    const Attempt estimated = retreatFrom(fastest, retreat, defaultLimits);
    if (!estimated.accuracy || (reachesQuality(estimated) && !estimated.neededFloat)) return;
    // A large model would have to round all its weights again for each run.
    if (rounded_->areDerived()) return;

    retreat.setWeightHarms(plan_, harmsOf(int8::weightRoundingsOf(plan_, *rounded_)));
    const Attempt measured = retreatFrom(fastest, retreat, lastLimits);
    const bool isSmaller = weightBytes(*measured.model) * 10 < weightBytes(*estimated.model) * 9;
    const bool gaveUp = std::ranges::count(estimated.forms, Form::Float) == std::ssize(forms_);
    if (reachesQuality(measured) && (isSmaller || gaveUp || !reachesQuality(estimated))) return;
    forms_ = estimated.forms;
    result_.model = estimated.model;
  }

  void describe() {
    std::map<std::pair<Form, std::string_view>, std::vector<NodeId>> nodes;
    std::vector<NodeId> corrected;
    bool lacksCalibration = false;
    for (size_t index = 0; index < forms_.size(); ++index) {
      const Layer& layer = plan_.layers[index];
      const Form form = forms_[index];
      nodes[{form, titleOf(layer, form)}].push_back(layer.reader.node);
      const bool isDynamic = form == Form::Integer && layer.kind == Layer::Kind::Product;
      if (isDynamic && plan_.smoothing.contains(plan_.inputOf(layer))) smoothed_.push_back(layer.reader.node);
      if (form != Form::Float && plan_.correctsBiasOf(layer)) corrected.push_back(layer.reader.node);
      lacksCalibration |= layer.kind == Layer::Kind::Convolution && !plan_.hasRealSamples;
    }
    const auto add = [&](std::string_view title, const std::vector<NodeId>& ids) {
      if (!ids.empty()) result_.steps.push_back({std::string(title), std::ssize(ids), ids});
    };
    for (const auto& [key, ids] : nodes) add(key.second, ids);
    add("Smooth outlying channels into the weights", smoothed_);
    add("Correct the bias", corrected);
    if (raisedOpset_ > 0) result_.steps.push_back({fmt::format("Raise the opset to {}", raisedOpset_), 1});
    if (lacksCalibration)
      result_.cautions.emplace_back(
          "Convolutions compute in int8, and so get faster, only with samples to calibrate them on.");
  }

  const Task& task_;
  const Bench& bench_;
  int8::Plan plan_;
  std::optional<int8::RoundedWeights> rounded_;
  std::vector<Form> forms_;
  std::vector<NodeId> smoothed_;
  int64_t raisedOpset_ = 0;
  std::vector<double> workOfNodes_;
  Candidate result_;
};

}  // namespace

Candidate convertToInt8(const Task& task) { return Int8Converter(task).convert(); }

}  // namespace onnxscope::convert
