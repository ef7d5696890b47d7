#include "app/services/reports/accuracy_json.h"

#include "core/model/model.h"
#include "core/model/weight_data.h"

namespace onnxscope {
namespace {

Json figureOrNull(std::optional<double> figure) { return figure ? Json(*figure) : Json(); }

Json roundingProfileJson(const RoundingProfile& profile) {
  return {
      {"values", {profile.min, profile.max}},
      {"range", {profile.grid.low, profile.grid.high}},
      {"step", profile.grid.step},
      {"histogram", {{"from", profile.histogramLow}, {"to", profile.histogramHigh}, {"counts", profile.histogram}}}};
}

Json culpritJson(const Model& converted, const Culprit& culprit) {
  Json json{{"node", nameOrNull(converted, culprit.node)},
            {"node_id", idOrNull(culprit.node)},
            {"tensor", culprit.tensor},
            {"snr_db", culprit.samples > 0 ? Json(culprit.snrDb) : Json()},
            {"kind", culprit.isWeight ? "weight" : "activation"},
            {"type", typeName(culprit.type)},
            {"samples", culprit.samples},
            {"own_snr_db", figureOrNull(culprit.ownSnrDb)},
            {"total_snr_db", figureOrNull(culprit.totalSnrDb)},
            {"reason", textOrNull(std::string(reasonName(culprit.reason)))},
            {"message", textOrNull(culprit.why)}};
  if (culprit.profile) json.update(roundingProfileJson(*culprit.profile));
  return json;
}

}  // namespace

Json accuracyJson(const ModelAccuracy& accuracy, const Samples& samples) {
  const auto figures = [](const auto& measured) -> Json {
    return {{"snr_db", measured.snrDb()},
            {"cosine", measured.cosine()},
            {"top_class", figureOrNull(measured.topClassAgreement())}};
  };
  Json json = figures(accuracy);
  json["samples"] = accuracy.samples();
  json["worst_sample"] = samples.empty() ? Json() : Json(samples.name(accuracy.worstSample()));
  json["outputs"] = Json::object();
  for (const ModelAccuracy::Output& output : accuracy.outputs())
    json["outputs"][output.name] = figures(output.accuracy);
  return json;
}

Json culpritsJson(const Model& converted, const std::vector<Culprit>& culprits) {
  Json list = Json::array();
  for (const Culprit& culprit : culprits) list.push_back(culpritJson(converted, culprit));
  return list;
}

Json restorationJson(const RestoreRequest& request, const Restoration& restoration) {
  Json applied = Json::array();
  for (const Culprit& culprit : restoration.taken) {
    applied.push_back({{"code", "keep-in-float"}, {"title", fmt::format("Keep {} in float", culprit.tensor)}});
    applied.back().update(culpritJson(*request.converted, culprit));
  }
  return {{"applied", applied},
          {"diagnostics", Json::array()},
          {"reached", restoration.isReached},
          {"goal", {{"cosine", figureOrNull(request.quality.cosine)}, {"snr_db", figureOrNull(request.quality.snrDb)}}},
          {"before", accuracyJson(restoration.before, request.samples)},
          {"after", accuracyJson(restoration.after, request.samples)},
          {"in_true_float16", restoration.isInTrueHalf},
          {"weight_bytes",
           {{"before", weightBytes(*request.converted)},
            {"after", weightBytes(*restoration.model)},
            {"original", weightBytes(*request.original)}}},
          {"notes", restoration.notes}};
}

}  // namespace onnxscope
