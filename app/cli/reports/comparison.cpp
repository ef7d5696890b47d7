#include "app/cli/reports/comparison.h"

#include <algorithm>
#include <cmath>

#include "app/cli/terminal.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

constexpr size_t mostNodesPrinted = 8;

Json differenceJson(const Difference& difference) {
  const bool isMeasured = difference.mismatch.empty() && std::isfinite(difference.worstRelative);
  return {{"agrees", difference.agrees()},
          {"relative_error", isMeasured ? Json(difference.worstRelative) : Json()},
          {"absolute_error", difference.mismatch.empty() ? Json(difference.worstAbsolute) : Json()},
          {"nan_in_both", difference.nanInBoth},
          {"message", difference.text()}};
}

void printFinding(const std::string& headline, bool isFault, const std::vector<std::string>& explanation) {
  print(styled(headline, isFault ? Style::Failure : Style::Success));
  for (const std::string& line : explanation) print("  " + styled(line));
}

}  // namespace

void printComparison(const Comparison& comparison) {
  const Model& model = *comparison.model;
  printFinding(comparison.headline(), !comparison.agrees(), comparison.explanation());
  if (!comparison.outputs.empty()) print(styled("Outputs", Style::Bold));
  for (const auto& [value, difference] : comparison.outputs)
    print(fmt::format("  {}: {}", styled(model.value(value).name), styled(difference.text())));

  std::vector<const NodeDifference*> makers;
  for (const NodeDifference& node : comparison.nodes)
    if (node.own && !node.own->agrees()) makers.push_back(&node);
  if (!makers.empty()) print(styled("Nodes that differ on the same inputs", Style::Bold));
  for (const NodeDifference* node : std::span(makers).first(std::min(makers.size(), mostNodesPrinted)))
    print(styled(
        fmt::format("  {} ({}): {}", model.displayName(node->node), model.node(node->node).opType, node->own->text())));
  if (makers.size() > mostNodesPrinted)
    print(fmt::format("  and {} more; --json lists them", makers.size() - mostNodesPrinted));
}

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
  return {{"agree", comparison.agrees()},
          {"message", comparison.headline()},
          {"node", nameOrNull(model, comparison.first)},
          {"node_id", idOrNull(comparison.first)},
          {"made_by", nameOrNull(model, comparison.maker)},
          {"magnified_at", magnifiers},
          {"only_when_whole", comparison.onlyWhenWhole},
          {"tolerance", comparison.tolerance},
          {"reference", {{"name", comparison.referenceName}, {"failure", failure(comparison.referenceFailure)}}},
          {"actual", {{"name", comparison.actualName}, {"failure", failure(comparison.actualFailure)}}},
          {"outputs", outputs},
          {"lost_outputs", comparison.lostOutputs},
          {"extra_outputs", comparison.extraOutputs},
          {"notes", comparison.notes},
          {"generated", comparison.feeds.generated},
          {"uncompared_before", comparison.uncompared},
          {"borrowed", comparison.borrowed},
          {"nodes_compared", comparison.nodes.size()},
          {"differing_nodes", nodes}};
}

void printBlame(const Blame& blame) {
  printFinding(blame.headline(), blame.outcome != Blame::Outcome::NoChange, blame.explanation());
  if (blame.found()) print(styled("To turn it off", Style::Bold));
  for (const auto& [where, setting] : blame.settings()) print(fmt::format("  {:<10} {}", where, styled(setting)));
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

}  // namespace onnxscope
