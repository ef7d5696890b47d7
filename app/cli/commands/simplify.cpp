#include "app/services/simplify.h"

#include "app/cli/commands/commands.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/proof.h"
#include "app/cli/terminal.h"
#include "app/services/reports/edit_json.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

std::string simplifyConclusion(const Options& options, const Model& original, const ProvenSimplification& result) {
  if (!result.proof.holds()) return "Wrote nothing: the proof failed.";
  if (result.simplification.steps.empty())
    return fmt::format("Found nothing to simplify, and wrote {}.", options.output);
  return fmt::format("Wrote {}: {}.", options.output, savingsText(original, *result.simplification.model));
}

void printSimplification(const ProvenSimplification& result, const std::string& conclusion) {
  using terminal::print;
  using terminal::styled;
  for (const auto& [title, count] : result.simplification.steps) print(styled(fmt::format("{:>7} {}", count, title)));
  for (const Simplification::Omission& omission : result.simplification.omissions)
    print(styled(fmt::format("{:>7} {}", 0, omissionText(omission)), terminal::Style::Muted));
  if (!result.caution.empty()) print(styled(result.caution, terminal::Style::Warning));
  printProof(result.proof);
  print(styled(conclusion));
  if (!result.proof.steps.empty()) print(styled(result.proof.summary()));
}

}  // namespace

Verdict simplifyCommand(const Options& options) {
  ModelPtr model = openModel(options.model, options);
  for (const std::string& text : options.dims) model = orThrow(parseDimOption(text).apply(model));
  Options feeding = options;
  feeding.dims.clear();
  const FeedPlan plan = orThrow(feedPlanOf(feeding, *model, *orThrow(inferShapes(*model, {}, terminal::progress()))));

  Worker worker;
  const ProvenSimplification result =
      orThrow(simplifyAndProve(worker, model, plan, options.provider(), terminal::progress()));
  const bool holds = result.proof.holds();
  if (holds) orThrow(saveModel(*result.simplification.model, options.output, terminal::progress()));
  const std::string conclusion = simplifyConclusion(options, *model, result);
  const auto toJson = [&] {
    Json json = simplificationJson(*model, result);
    json["summary"] = result.proof.steps.empty() ? conclusion : conclusion + " " + result.proof.summary();
    json["output"] = holds ? Json(options.output) : Json();
    return json;
  };
  reportResult(options, toJson, [&] { printSimplification(result, conclusion); });
  return holds ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope
