#include "app/services/simplify.h"

#include "app/cli/commands/commands.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/proof.h"
#include "app/cli/terminal.h"
#include "app/services/reports/edit_json.h"
#include "core/model/save.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

std::string simplifyConclusion(const Options& options, const Model& original, const ProvenSimplification& result) {
  if (!result.proof.holds()) return "Wrote nothing: a check failed.";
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
  const ShapesPtr symbolic = orThrow(inferShapes(*model, {}, terminal::progress()));
  const Samples samples = orThrow(samplesOf(feeding, model, symbolic));
  if (!samples.empty()) feeding.feeds.push_back(samples.path(0));
  const FeedPlan plan = orThrow(feedPlanOf(feeding, *model, *symbolic));

  Worker worker;
  const ProvenSimplification result = orThrow(
      simplifyAndProve(worker, model, plan, preferringBundled(options.provider()), samples, terminal::progress()));
  const bool holds = result.proof.holds();
  if (holds) orThrow(saveModel(*result.simplification.model, options.output, terminal::progress()));
  const std::string conclusion = simplifyConclusion(options, *model, result);
  const auto toJson = [&] {
    const std::string summary = result.proof.steps.empty() ? conclusion : conclusion + " " + result.proof.summary();
    return withWritingOutcome(simplificationJson(*model, result), options, summary, holds);
  };
  reportResult(options, toJson, [&] { printSimplification(result, conclusion); });
  return holds ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope
