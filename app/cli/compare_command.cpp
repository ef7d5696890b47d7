#include <algorithm>
#include <cmath>

#include "app/cli/commands.h"
#include "app/cli/fed_model.h"
#include "app/cli/json.h"
#include "app/cli/terminal.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "providers/debug/blame.h"
#include "providers/debug/compare.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

constexpr size_t mostNodesPrinted = 8;

Json nameOrNull(const Model& model, NodeId node) { return node ? Json(model.displayName(node)) : Json(); }

Json differenceJson(const Difference& difference) {
  const bool isMeasured = difference.mismatch.empty() && std::isfinite(difference.worstRelative);
  return {{"agrees", difference.agrees()},
          {"relative_error", isMeasured ? Json(difference.worstRelative) : Json()},
          {"absolute_error", difference.mismatch.empty() ? Json(difference.worstAbsolute) : Json()},
          {"message", difference.text()}};
}

Json comparisonJson(const Comparison& comparison, const Feeds& feeds) {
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
  const auto failure = [](const std::optional<RunFailure>& run) { return run ? Json(run->message) : Json(); };
  return {{"agree", comparison.agrees()},
          {"message", comparison.headline()},
          {"node", nameOrNull(model, comparison.first)},
          {"node_id", comparison.first ? Json(comparison.first.index) : Json()},
          {"made_by", nameOrNull(model, comparison.maker)},
          {"only_when_whole", comparison.onlyWhenWhole},
          {"tolerance", comparison.tolerance},
          {"reference", {{"name", comparison.referenceName}, {"failure", failure(comparison.referenceFailure)}}},
          {"actual", {{"name", comparison.actualName}, {"failure", failure(comparison.actualFailure)}}},
          {"outputs", outputs},
          {"borrowed", comparison.borrowed},
          {"nodes_compared", comparison.nodes.size()},
          {"differing_nodes", nodes},
          {"generated", feeds.generated}};
}

void printFinding(const std::string& headline, bool isFault, const std::vector<std::string>& explanation) {
  print(styled(headline, isFault ? Style::Failure : Style::Success));
  for (const std::string& line : explanation) print("  " + styled(line));
}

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

CompareRequest compareRequest(const Options& options, const FedModel& fed) {
  const std::vector<ProviderConfig>& configs = options.providers;
  CompareRequest request{.model = fed.model,
                         .config = configs.back(),
                         .feeds = fed.feeds.data,
                         .referenceConfig = configs.front(),
                         .savedOutputs = options.expected,
                         .tolerance = options.tolerance};
  if (!options.against.empty()) {
    // The first of two providers goes with the first of two models.
    std::swap(request.config, request.referenceConfig);
    request.referenceModel = orThrow(loadModel(options.against, {options.followLinks}, terminal::progress()));
  } else if (configs.size() == 1 && options.expected.empty()) {
    request.referenceConfig = {.provider = configs.front().provider == "eigen" ? "onnxruntime" : "eigen",
                               .fallback = configs.front().fallback};
  }
  return request;
}

Verdict compare(const Options& options, const FedModel& fed) {
  Worker worker;
  const CompareRequest request = compareRequest(options, fed);
  const Comparison comparison = orThrow(compareRuns(worker, request, terminal::progress()));
  if (options.json) {
    printJson(comparisonJson(comparison, fed.feeds));
  } else {
    printComparison(comparison);
    const bool usesOnnxRuntime =
        request.config.provider == "onnxruntime" || request.referenceConfig.provider == "onnxruntime";
    if (comparison.onlyWhenWhole && usesOnnxRuntime)
      print(styled("To find the pass that does it, use --blame.", Style::Accent));
  }
  return comparison.agrees() ? Verdict::Clean : Verdict::FoundError;
}

void printBlame(const Options& options, const Model& model, const Blame& blame) {
  if (options.json) {
    Json settings = Json::object();
    for (const auto& [where, setting] : blame.settings()) settings[where] = setting;
    return printJson({{"optimizer_at_fault", blame.found()},
                      {"message", blame.headline()},
                      {"passes", blame.passes},
                      {"alternatives", blame.alternatives},
                      {"node", nameOrNull(model, blame.node)},
                      {"symptom", blame.symptom},
                      {"misled_by", blame.untruths},
                      {"settings", settings}});
  }
  printFinding(blame.headline(), blame.outcome != Blame::Outcome::NoChange, blame.explanation());
  if (blame.found()) print(styled("To turn it off", Style::Bold));
  for (const auto& [where, setting] : blame.settings()) print(fmt::format("  {:<10} {}", where, styled(setting)));
  if (!options.output.empty())
    print(styled("Wrote the optimised graph to " + options.output));
  else if (blame.found() && blame.optimizedModel)
    print(styled("--save-optimized OUT.onnx writes the optimised graph.", Style::Muted));
}

Verdict blame(const Options& options, const FedModel& fed) {
  const auto optimizes = [](const ProviderConfig& config) {
    return config.provider == "onnxruntime" && config.optimization != Optimization::None;
  };
  const ProviderConfig& config = optimizes(options.providers.back()) ? options.providers.back() : options.provider();
  Worker worker;
  const Blame blame =
      orThrow(blameOptimizer(worker, {fed.model, config, fed.feeds.data, options.tolerance}, terminal::progress()));
  if (!options.output.empty()) {
    if (!blame.optimizedModel) refuse("ONNX Runtime gave no optimised graph to save. {}", blame.headline());
    orThrow(saveModel(*blame.optimizedModel, options.output, terminal::progress()));
  }
  printBlame(options, *fed.model, blame);
  return blame.outcome == Blame::Outcome::NoChange ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace

Result<Verdict> compareCommand(const Options& options) {
  if (int{options.blame} + !options.against.empty() + !options.expected.empty() > 1)
    return fail("give only one of --against, --expected and --blame");
  if (!options.expected.empty() && options.providers.size() > 1)
    return fail("--expected is compared with one provider");
  if (!options.output.empty() && !options.blame) return fail("--save-optimized goes with --blame");
  if (options.tolerance && !(*options.tolerance >= 0)) return fail("--tolerance must not be negative");
  return guarded([&] { return (options.blame ? blame : compare)(options, orThrow(openFedModel(options))); });
}

}  // namespace onnxscope
