#include "app/services/reports/timeline_json.h"

#include "app/services/reports/diagnostics_json.h"
#include "core/feeds/decoding/bindings.h"

namespace onnxscope {
namespace {

Json timelineRowJson(const Timeline& timeline, const LoopRow& row) {
  if (!timeline.loop.choosesTokens()) return {{"sample", row.sample}};
  const auto pieceOf = [&](int64_t token) {
    return timeline.pieces.contains(token) ? Json(timeline.pieces.at(token)) : Json();
  };
  Json likeliest = Json::array();
  for (const Ranked& each : row.likeliest)
    likeliest.push_back({{"token", each.index}, {"text", pieceOf(each.index)}, {"probability", each.probability}});
  return {{"token", row.token}, {"text", pieceOf(row.token)}, {"likeliest", std::move(likeliest)}};
}

Json timelineStepJson(const Timeline& timeline, const TimelineStep& step) {
  Json json{{"step", step.number},
            {"failed", step.hasFailed},
            {"seconds", step.ran.seconds},
            {"input_shape", step.ran.inputDims},
            {"cache_shape", step.ran.cacheDims},
            {"rows", Json::array()}};
  for (const LoopRow& row : step.ran.rows) json["rows"].push_back(timelineRowJson(timeline, row));
  if (step.otherGap) json["other"] = {{"gap", *step.otherGap}, {"tokens", step.otherTokens}};
  return json;
}

}  // namespace

Json timelineJson(const Timeline& timeline) {
  constexpr std::array endings{"not-run", "steps", "end-token", "failure"};
  Json json{{"tokens", timeline.newTokens()}, {"text", timeline.newTexts}, {"diagnostics", Json::array()}};
  for (const StepFinding& found : timeline.findings) {
    Json diagnostic = diagnosticsJson(*found.model, {found.diagnostic}).front();
    diagnostic["step"] = found.step;
    json["diagnostics"].push_back(std::move(diagnostic));
  }
  json["ending"] = endings.at(static_cast<size_t>(timeline.ending));
  json["forecast"] = nullptr;
  if (const auto& forecast = timeline.forecast)
    json["forecast"] = {
        {"step", forecast->step}, {"node", nameOrNull(*timeline.model, forecast->node)}, {"message", forecast->reason}};
  json["checked_steps"] = timeline.checkedSteps;
  json["seconds_per_step"] = timeline.secondsPerStep();
  json["notes"] = timeline.notes;
  json["generated"] = timeline.generated;
  json["logits"] = textOrNull(timeline.loop.logits);
  json["bindings"] = Json::object();
  for (const auto& [name, binding] : timeline.loop.inputs) json["bindings"][name] = decoding::bindingText(binding);
  json["steps"] = Json::array();
  for (const TimelineStep& step : timeline.steps) json["steps"].push_back(timelineStepJson(timeline, step));
  return json;
}

}  // namespace onnxscope
