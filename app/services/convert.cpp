#include "app/services/convert.h"

#include <algorithm>

#include "app/services/convert/bench.h"
#include "app/services/proof/trial.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"
#include "core/model/weight_data.h"
#include "core/ops/ops.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

using convert::Baseline;
using convert::BatchOutcome;
using convert::Bench;

constexpr size_t mostCalibrationSamples = 256;
constexpr size_t mostTuningSamples = 8;
constexpr size_t mostTestSamples = 32;
constexpr size_t generatedSampleCount = 4;

class ConversionJob {
 public:
  ConversionJob(Worker& worker, const ConvertRequest& request, const Progress& progress)
      : request_(request), original_(*request.model), bench_(worker, request.model, request.config, progress) {}

  ConvertedModel run() {
    const ShapesPtr shapes = orThrow(inferShapes(original_, {}, bench_.quiet()));
    refuseWhatIsConverted(*shapes);
    samples_ = request_.samples.empty() ? Samples::ofPlan(request_.model, shapes, request_.plan, generatedSampleCount)
                                        : request_.samples;
    // Every fourth is held back, and of two or three the last.
    std::vector<size_t> calibrating;
    std::vector<size_t> testing;
    for (size_t index = 0; index < samples_.size(); ++index) {
      const bool isLastOfFew = index > 0 && testing.empty() && index + 1 == samples_.size();
      if (index % 4 == 3 || isLastOfFew) {
        testing.push_back(index);
      } else {
        calibrating.push_back(index);
      }
    }
    test_ = bench_.baselineOf(samples_.subset(testing.empty() ? calibrating : testing).spread(mostTestSamples), true);
    refuseWhatCannotBeJudged();
    convertAndJudge(samples_.subset(calibrating), !testing.empty());
    if (overflowsOnTest_ && result_.areTestSamplesUnseen) convertAndJudge(samples_, false);
    return result_;
  }

 private:
  void refuseWhatIsConverted(const Shapes& shapes) const {
    if (request_.to != ElementType::Float16 && request_.to != ElementType::Int8)
      refuse("A model can be converted to float16 or int8, but not to {}.", typeName(request_.to));
    const auto isFloat32 = [&](ValueId id) { return shapes.of(id).element == ElementType::Float32; };
    if (std::ranges::none_of(original_.allValues(), isFloat32))
      refuse("Only float32 can be converted, and the model has no tensor of that type.");
  }

  void refuseWhatCannotBeJudged() const {
    ModelAccuracy accuracy;
    accuracy.add({}, test_.outputs.front(), test_.outputs.front());
    if (accuracy.empty()) refuse("No output of the model is a tensor of numbers, so its accuracy cannot be measured.");
  }

  // Some exporters list every weight as an input too, which lets a feed replace it.
  ModelPtr withConstantWeights() {
    constexpr int64_t leastElementsOfWeight = 512;
    const NamedData fed = bench_.read(samples_, 0);
    const auto isWeight = [&](ValueId id) {
      const Value& value = original_.value(id);
      return original_.hasDefault(id) && value.weight->type() == ElementType::Float32 &&
             !value.weight->dims().empty() && !fed.contains(value.name);
    };
    const auto isLarge = [&](ValueId id) {
      return isWeight(id) && original_.value(id).weight->count() >= leastElementsOfWeight;
    };
    if (std::ranges::none_of(original_.mainGraph().inputs, isLarge)) return request_.model;
    ModelEditor editor(request_.model);
    const auto count = static_cast<int64_t>(std::erase_if(editor.mainGraph().inputs, isWeight));
    result_.cautions.push_back(
        fmt::format("The original lists {} among its inputs. They can no longer be fed.", counted(count, "weight")));
    return editor.finish();
  }

  void convertAndJudge(const Samples& calibration, bool areTestSamplesUnseen) {
    const bool isQualityGiven = request_.quality.cosine || request_.quality.snrDb;
    result_ = {.to = request_.to,
               .before = {weightBytes(original_), test_.seconds},
               .quality = isQualityGiven ? request_.quality : defaultQuality(request_.to),
               .calibrationSamples = std::min(calibration.size(), mostCalibrationSamples),
               .testSamples = test_.samples.size(),
               .areTestSamplesUnseen = areTestSamplesUnseen,
               .areSamplesGenerated = samples_.areGenerated()};
    const convert::Task task{
        .bench = bench_,
        .model = withConstantWeights(),
        .calibration = calibration.spread(mostCalibrationSamples),
        .tuning = samples_.size() == 1 ? test_ : bench_.baselineOf(calibration.spread(mostTuningSamples), false),
        .quality = result_.quality,
        .isQualityGiven = isQualityGiven};
    convert::Candidate candidate =
        request_.to == ElementType::Int8 ? convert::convertToInt8(task) : convert::convertToFloat16(task);
    result_.hadCandidates = candidate.hadCandidates;
    if (!candidate.model) return;
    const BatchOutcome whole = runWhole(candidate);
    result_.steps = candidate.steps;
    result_.after.weightBytes = weightBytes(*candidate.model);
    result_.cautions.insert(result_.cautions.end(), candidate.cautions.begin(), candidate.cautions.end());
    if (judge(candidate, whole)) result_.model = candidate.model;
    addCautions();
  }

  BatchOutcome runWhole(convert::Candidate& candidate) {
    const auto measure = [&](const ModelPtr& model) {
      return bench_.measure(model, test_, Bench::Mode::Timed, "Testing the result");
    };
    BatchOutcome whole = measure(candidate.model);
    if (whole.failure && whole.parts == 1) {
      const std::optional<Edit> workaround =
          bench_.optimizerWorkaround(candidate.model, bench_.read(test_.samples, whole.failedSample));
      if (!workaround) return whole;
      candidate.model = orThrow(workaround->apply(candidate.model, bench_.quiet()));
      candidate.steps.push_back({workaround->title + ", or the runtime's optimiser would fail", 1});
      whole = measure(candidate.model);
    }
    // A busy moment must not make int8 look slower than it is.
    const bool looksSlow = request_.to == ElementType::Int8 && whole.seconds > test_.seconds;
    if (looksSlow && !whole.failure && whole.parts == 1) {
      result_.before.seconds = std::min(test_.seconds, measure(request_.model).seconds);
      whole.seconds = std::min(whole.seconds, measure(candidate.model).seconds);
    }
    return whole;
  }

  bool prove(std::string passed, std::string failed, std::string whyNot) {
    const bool holds = whyNot.empty();
    result_.proof.steps.push_back({holds ? std::move(passed) : std::move(failed),
                                   holds ? ProofStep::Outcome::Passed : ProofStep::Outcome::Failed, std::move(whyNot)});
    return holds;
  }

  bool passesChecker(const Model& model) {
    const bool isKnown = model.opset() <= newestKnownOpset() && model.header().irVersion <= newestKnownIrVersion();
    const std::vector<std::string> findings = isKnown ? checkerFindings(model) : std::vector<std::string>();
    if (isKnown && (findings.empty() || checkerFindings(original_).empty()))
      return prove("Passes the onnx checker", "Fails the onnx checker", findings.empty() ? "" : findings.front());
    result_.proof.steps.push_back(
        {"Passes the onnx checker", ProofStep::Outcome::Skipped,
         isKnown ? "The original does not pass it either" : "The model is newer than the checker"});
    return true;
  }

  bool runs(const Model& model, const BatchOutcome& measured) {
    const bool isDefault =
        request_.config.optimization == Optimization::Default && request_.config.disabledPasses.empty();
    const std::string how = isDefault ? " with default optimisation" : "";
    const auto& failure = measured.failure;
    if (!prove("Loads and runs" + how, "Does not run" + how, failure ? "It " + failureText(model, *failure) : ""))
      return false;
    if (measured.parts > 1)
      result_.proof.steps.back().detail = fmt::format("In {} parts, to save memory", measured.parts);
    return true;
  }

  bool staysFinite(const convert::Candidate& candidate, const BatchOutcome& stepped) {
    const Model& model = *candidate.model;
    std::vector<std::string> names;
    for (const NodeId id : stepped.madeNonFinite)
      if (!candidate.nonFiniteInOriginal.contains(id)) names.push_back(model.displayName(id));
    overflowsOnTest_ = !names.empty();
    if (const auto& failure = stepped.failure)
      return prove({}, "Does not run node by node", "It " + failureText(model, *failure));
    return prove("Has no overflow when every node rounds to float16", "Overflows when every node rounds to float16",
                 names.empty() ? "" : "At " + listed(names, "and", 3));
  }

  // False if the model must not be used.
  bool judge(const convert::Candidate& candidate, const BatchOutcome& whole) {
    if (!passesChecker(*candidate.model)) return false;
    if (!runs(*candidate.model, whole)) return false;
    result_.after.seconds = whole.seconds;
    result_.accuracy = whole.accuracy;
    if (request_.to == ElementType::Float16) {
      const BatchOutcome stepped =
          bench_.measure(candidate.model, test_, Bench::Mode::Stepped, "Testing it in true float16");
      if (!staysFinite(candidate, stepped)) return false;
      if (stepped.accuracy.snrDb() < whole.accuracy.snrDb()) result_.accuracy = stepped.accuracy;
    }
    result_.worstSample = test_.samples.name(result_.accuracy.worstSample());
    const std::string goal = result_.quality.text();
    const std::string reached = fmt::format("It has {} in {}", result_.accuracy.text(), result_.accuracy.worst().name);
    prove("Keeps " + goal, "Misses " + goal, result_.quality.isReachedBy(result_.accuracy) ? "" : reached);
    return true;
  }

  void addCautions() {
    std::vector<std::string>& cautions = result_.cautions;
    if (result_.areSamplesGenerated) {
      cautions.insert(cautions.begin(),
                      "Generated values prove little: real inputs may overflow or lose more. Give samples to be sure.");
    } else if (samples_.size() < 8) {
      cautions.push_back(
          fmt::format("{} may not show all that real inputs do. Give 16 or more to be sure.",
                      samples_.size() == 1 ? "One sample" : counted(static_cast<int64_t>(samples_.size()), "sample")));
    }
    if (result_.after.seconds > 1.05 * result_.before.seconds) {
      const bool isHalfOnCpu = request_.to == ElementType::Float16 && request_.config.device.empty();
      cautions.push_back(
          fmt::format("It is slower than the original here.{}",
                      isHalfOnCpu ? " Most CPUs compute float16 in float32, so expect speed only from a GPU." : ""));
    }
    if (!original_.functions().empty())
      cautions.emplace_back("The model's own functions, and their weights, stay in float32.");
  }

  const ConvertRequest& request_;
  const Model& original_;
  Bench bench_;
  Samples samples_;
  Baseline test_;
  bool overflowsOnTest_ = false;
  ConvertedModel result_;
};

}  // namespace

Quality defaultQuality(ElementType to) {
  return to == ElementType::Int8 ? Quality{.cosine = 0.997, .snrDb = 15} : Quality{.snrDb = 40};
}

Result<> checkQuality(const Quality& quality) {
  const auto isBetween = [](double figure, double least, double most) { return figure > least && figure < most; };
  if (quality.cosine && !isBetween(*quality.cosine, 0, 1)) return fail("The cosine to keep must lie between 0 and 1.");
  if (quality.snrDb && !isBetween(*quality.snrDb, 0, 120))
    return fail("The signal to noise to keep must lie between 0 and 120 dB.");
  return {};
}

Result<ConvertedModel> convertModel(Worker& worker, const ConvertRequest& request, const Progress& progress) {
  return guarded([&] {
    orThrow(checkQuality(request.quality));
    return ConversionJob(worker, request, progress).run();
  });
}

}  // namespace onnxscope
