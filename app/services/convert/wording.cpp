#include "app/services/convert.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

std::string runTimeText(double seconds) {
  return seconds >= 1 ? fmt::format("{:.2f} s", seconds) : fmt::format("{:.3g} ms", seconds * 1000);
}

std::string ratioText(double after, double before) { return fmt::format("{:.2f}", before > 0 ? after / before : 1); }

std::string sizeRatioText(const ConvertedModel& converted) {
  return ratioText(static_cast<double>(converted.after.weightBytes), static_cast<double>(converted.before.weightBytes));
}

}  // namespace

std::string conversionHeadline(const ConvertedModel& converted) {
  const std::string_view type = typeName(converted.to);
  if (converted.steps.empty() && converted.hadCandidates)
    return fmt::format("Nothing can be converted to {} and still keep {}", type, converted.quality.text());
  if (converted.steps.empty()) {
    return fmt::format("Nothing can be converted to {}: the model has no float32 {}", type,
                       converted.to == ElementType::Int8 ? "layer with weights" : "operator that can change its type");
  }
  if (!converted.model) return fmt::format("The model could not be converted to {}, because a check failed", type);
  const std::string miss = converted.keepsQuality() ? "" : fmt::format(", but it misses {}", converted.quality.text());
  return fmt::format("Converted to {}{}: {} of the size, {} of the time, {}", type, miss, sizeRatioText(converted),
                     ratioText(converted.after.seconds, converted.before.seconds),
                     decibelText(converted.accuracy.snrDb()));
}

std::string conversionBasis(const ConvertedModel& converted) {
  const std::string calibrated = counted(static_cast<int64_t>(converted.calibrationSamples),
                                         converted.areSamplesGenerated ? "generated sample" : "sample");
  if (converted.areTestSamplesUnseen)
    return fmt::format("Calibrated on {}, and judged on {}.", calibrated,
                       counted(static_cast<int64_t>(converted.testSamples), "other"));
  return fmt::format("Calibrated on {}, and judged on no other, which flatters the accuracy.", calibrated);
}

std::vector<FigureRow> figureRows(const ConvertedModel& converted) {
  const auto& [before, after] = std::pair(converted.before, converted.after);
  const ModelAccuracy& accuracy = converted.accuracy;
  if (accuracy.empty()) return {};
  std::vector<FigureRow> rows{
      {"Weights", byteSizeText(before.weightBytes), byteSizeText(after.weightBytes), "× " + sizeRatioText(converted)},
      {"Time", runTimeText(before.seconds), runTimeText(after.seconds),
       "× " + ratioText(after.seconds, before.seconds)},
      {"Signal to noise", "exact", decibelText(accuracy.snrDb())},
      {"Cosine", "1", cosineText(accuracy.cosine())}};
  std::vector<std::string> remarks;
  if (accuracy.outputs().size() > 1) remarks.push_back("in " + accuracy.worst().name);
  if (accuracy.samples() > 1 && !converted.areSamplesGenerated) {
    remarks.push_back(fmt::format("at worst {}, on {}",
                                  decibelText(accuracy.worst().accuracy.snrDbOf(accuracy.worstSample())),
                                  converted.worstSample));
  }
  rows[2].remark = joined(remarks);
  if (const auto share = accuracy.topClassAgreement()) rows.push_back({"Same top class", "100%", shareText(*share)});
  return rows;
}

}  // namespace onnxscope
