#include "app/services/reports/conversion_json.h"

#include "app/services/reports/edit_json.h"

namespace onnxscope {

Json conversionJson(const ConvertedModel& converted) {
  const auto figuresJson = [](const ConvertedModel::Figures& figures) {
    return Json{{"weight_bytes", figures.weightBytes}, {"seconds", figures.seconds}};
  };
  const ModelAccuracy& accuracy = converted.accuracy;
  const std::optional<double> agreement = accuracy.topClassAgreement();
  Json json{{"to", typeName(converted.to)},
            {"original", figuresJson(converted.before)},
            {"converted", accuracy.empty() ? Json() : figuresJson(converted.after)},
            {"snr_db", accuracy.empty() ? Json() : Json(accuracy.snrDb())},
            {"cosine", accuracy.empty() ? Json() : Json(accuracy.cosine())},
            {"top_class_agreement", agreement ? Json(*agreement) : Json()},
            {"worst_sample", textOrNull(converted.worstSample)},
            {"keeps_accuracy", converted.keepsQuality()},
            {"samples",
             {{"calibration", converted.calibrationSamples},
              {"test", converted.testSamples},
              {"unseen", converted.areTestSamplesUnseen},
              {"generated", converted.areSamplesGenerated}}},
            {"steps", Json::array()},
            {"proof", proofJson(converted.proof)},
            {"cautions", converted.cautions}};
  for (const auto& [title, count, nodes] : converted.steps) {
    Json names = Json::array();
    for (const NodeId id : nodes)
      if (converted.model) names.push_back(converted.model->displayName(id));
    json["steps"].push_back({{"title", title}, {"count", count}, {"nodes", std::move(names)}});
  }
  return json;
}

}  // namespace onnxscope
