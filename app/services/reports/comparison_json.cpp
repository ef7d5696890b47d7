#include "app/services/reports/comparison_json.h"

#include <cmath>

#include "app/services/reports/accuracy_json.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

Json differenceJson(const Difference& difference) {
  const bool isMeasured = difference.mismatch.empty() && std::isfinite(difference.worstRelative);
  return {{"agrees", difference.agrees()},
          {"relative_error", isMeasured ? Json(difference.worstRelative) : Json()},
          {"absolute_error", difference.mismatch.empty() ? Json(difference.worstAbsolute) : Json()},
          {"nan_in_both", difference.nanInBoth},
          {"message", difference.text()}};
}

Json moduleJson(const std::optional<ModuleDifference>& module) {
  if (!module) return {};
  return {{"module", module->module},
          {"call", std::max(module->call, 1)},
          {"merged", textOrNull(module->mergedModule)},
          {"total", differenceJson(module->total)},
          {"own", module->own ? differenceJson(*module->own) : Json()}};
}

Json modulesJson(const std::optional<ModuleFinding>& finding) {
  if (!finding) return {};
  return {{"first", moduleJson(finding->first)},
          {"made_by", moduleJson(finding->maker)},
          {"compared", finding->compared},
          {"uncompared", finding->uncompared}};
}

}  // namespace

Json comparisonJson(const Comparison& comparison) {
  const Model& model = *comparison.model;
  Json outputs = Json::object();
  for (const auto& [value, difference] : comparison.outputs)
    outputs[model.value(value).name] = differenceJson(difference);
  Json nodes = Json::array();
  for (const NodeDifference& node : comparison.nodes) {
    if (node.verdict().empty()) continue;
    nodes.push_back({{"node", model.displayName(node.node)},
                     {"node_id", node.node.index},
                     {"tensor", model.value(node.value).name},
                     {"total", differenceJson(node.total)},
                     {"own", node.own ? differenceJson(*node.own) : Json()}});
  }
  Json magnifiers = Json::array();
  for (const NodeId node : comparison.magnifiers) magnifiers.push_back(model.displayName(node));
  const auto failure = [](const std::optional<RunFailure>& run) { return run ? Json(run->message) : Json(); };
  const Culprits* culprits = comparison.culprits.get();
  Json accuracy = comparison.accuracy ? accuracyJson(*comparison.accuracy, comparison.samples) : Json();
  if (culprits) {
    accuracy["weights_snr_db"] = culprits->weightsSnrDb ? Json(*culprits->weightsSnrDb) : Json();
    accuracy["activations_snr_db"] = culprits->activationsSnrDb ? Json(*culprits->activationsSnrDb) : Json();
    accuracy["in_true_float16"] = culprits->inTrueHalf ? accuracyJson(*culprits->inTrueHalf, {}) : Json();
  }
  return {{"agree", comparison.agrees()},
          {"message", comparison.headline()},
          {"node", nameOrNull(model, comparison.first)},
          {"node_id", idOrNull(comparison.first)},
          {"made_by", nameOrNull(model, comparison.maker)},
          {"magnified_at", magnifiers},
          {"modules", modulesJson(comparison.modules)},
          {"only_when_whole", comparison.onlyWhenWhole},
          {"tolerance", comparison.tolerance},
          {"reference", {{"name", comparison.referenceName}, {"failure", failure(comparison.referenceFailure)}}},
          {"actual", {{"name", comparison.actualName}, {"failure", failure(comparison.actualFailure)}}},
          {"accuracy", accuracy},
          {"culprits", culprits ? culpritsJson(model, culprits->ranked) : Json::array()},
          {"sample", comparison.samples.empty() ? Json() : Json(comparison.samples.name(comparison.sample))},
          {"outputs", outputs},
          {"lost_outputs", comparison.lostOutputs},
          {"extra_outputs", comparison.extraOutputs},
          {"notes", comparison.notes},
          {"explanation", comparison.explanation()},
          {"generated", comparison.feeds.generated},
          {"uncompared_before", comparison.uncompared},
          {"borrowed", comparison.borrowed},
          {"nodes_compared", comparison.nodes.size()},
          {"differing_nodes", nodes}};
}

Json blameJson(const Model& model, const Blame& blame) {
  Json settings = Json::object();
  for (const auto& [where, setting] : blame.settings()) settings[where] = setting;
  return {{"optimizer_at_fault", blame.found()},
          {"message", blame.headline()},
          {"passes", blame.passes},
          {"alternatives", blame.alternatives},
          {"node", nameOrNull(model, blame.node)},
          {"symptom", blame.symptom},
          {"misled_by", blame.untruths},
          {"settings", settings}};
}

Json diffJson(const ModelDiff& diff) {
  const auto tensorName = [](const Model& model, ValueId id) { return id ? Json(model.value(id).name) : Json(); };
  Json changes = Json::array();
  for (const ModelChange& change : diff.changes) {
    const Json formerNode = nameOrNull(*diff.before, change.inBefore.node);
    const Json formerTensor = tensorName(*diff.before, change.inBefore.value);
    Json entry{{"kind", kindName(change.kind)},
               {"node", change.inAfter.node ? nameOrNull(*diff.after, change.inAfter.node) : formerNode},
               {"tensor", change.inAfter.value ? tensorName(*diff.after, change.inAfter.value) : formerTensor},
               {"node_before", formerNode},
               {"tensor_before", formerTensor},
               {"subject", textOrNull(change.subject)},
               {"before", textOrNull(change.was)},
               {"after", textOrNull(change.is)},
               {"message", diff.detailOf(change)}};
    if (const auto& move = change.move)
      entry["moved"] = {{"elements", move->changed}, {"largest", move->largest}, {"relative", move->relative}};
    if (change.shapeWas != change.shapeIs) entry["shape"] = {{"before", change.shapeWas}, {"after", change.shapeIs}};
    changes.push_back(std::move(entry));
  }
  return {{"message", diff.summary()}, {"changes", std::move(changes)}, {"notes", diff.notes}, {"unread", diff.unread}};
}

}  // namespace onnxscope
