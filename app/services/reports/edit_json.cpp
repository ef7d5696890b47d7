#include "app/services/reports/edit_json.h"

#include "app/services/reports/diagnostics_json.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

Json appliedJson(const AppliedFix& applied) {
  Json json = fixJson(applied.fix);
  json["code"] = applied.code;
  json["confirmed"] = applied.isConfirmed;
  if (applied.isConfirmed) json["confidence"] = "certain";
  return json;
}

}  // namespace

Json proofJson(const Proof& proof) {
  Json steps = Json::array();
  for (const ProofStep& step : proof.steps)
    steps.push_back({{"title", step.title}, {"outcome", outcomeName(step.outcome)}, {"detail", step.detail}});
  return steps;
}

std::string_view outcomeName(ProofStep::Outcome outcome) {
  constexpr std::array names{"passed", "failed", "skipped", "differs"};
  return names.at(static_cast<size_t>(outcome));
}

Json changesJson(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back(
        {{"subject", change.subject}, {"before", textOrNull(change.before)}, {"after", textOrNull(change.after)}});
  }
  return list;
}

Json fixOutcomeJson(const Model& original, const FixOutcome& outcome, const std::vector<Change>& changes) {
  Json json;
  json["diagnostics"] = diagnosticsJson(original, outcome.found);
  json["applied"] = Json::array();
  for (const AppliedFix& applied : outcome.applied) json["applied"].push_back(appliedJson(applied));
  json["changes"] = changesJson(changes);
  json["remaining"] = diagnosticsJson(*outcome.model, outcome.remaining);
  json["unrepaired"] = Json::array();
  for (const auto& [code, severity, reason] : outcome.unrepaired)
    json["unrepaired"].push_back({{"code", code}, {"severity", severityName(severity)}, {"reason", reason}});
  json["proof"] = proofJson(outcome.proof.value_or(Proof{}));
  return json;
}

Json simplificationJson(const Model& original, const ProvenSimplification& result) {
  Json json{{"nodes_before", original.allNodes().size()},
            {"nodes_after", result.simplification.model->allNodes().size()},
            {"steps", Json::array()},
            {"omissions", Json::array()},
            {"proof", proofJson(result.proof)},
            {"simplify_seconds", result.seconds}};
  for (const auto& [title, count] : result.simplification.steps)
    json["steps"].push_back({{"title", title}, {"count", count}});
  for (const auto& [title, count, opset] : result.simplification.omissions)
    json["omissions"].push_back({{"title", title}, {"count", count}, {"opset", opset}});
  if (!result.caution.empty()) json["caution"] = result.caution;
  return json;
}

Json reductionJson(const Reduction& reduction, const ReductionFiles& files, const Feeds& feeds) {
  std::vector<std::string> nodes;
  for (const NodeId id : reduction.model->mainGraph().nodes) nodes.push_back(reduction.model->displayName(id));
  return {{"output", files.model},
          {"feeds", files.feeds},
          {"script", files.script},
          {"nodes_before", reduction.nodesBefore},
          {"nodes", nodes},
          {"trials", reduction.trials},
          {"symptom", reduction.symptom.message},
          {"randomised", reduction.randomised},
          {"kept", reduction.kept},
          {"privacy", reduction.privacyText()},
          {"generated", feeds.generated}};
}

}  // namespace onnxscope
