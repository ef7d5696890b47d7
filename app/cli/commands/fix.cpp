#include "app/services/fix.h"

#include <algorithm>

#include "app/cli/inputs.h"
#include "app/cli/reports/changes.h"
#include "app/cli/reports/diagnostics.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/diagnose/wording.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

std::string_view outcomeName(ProofStep::Outcome outcome) {
  constexpr std::array names{"passed", "failed", "skipped", "differs"};
  return names.at(static_cast<size_t>(outcome));
}

std::string conclusion(const Options& options, const FixOutcome& outcome) {
  const std::string result = outcome.isProven() ? fmt::format("Wrote {} with {}", options.output,
                                                              counted(std::ssize(outcome.applied), "repair"))
                             : outcome.proof    ? "Wrote nothing: the proof failed"
                                                : "Wrote nothing: an error remains";
  const bool leftGuess = std::ranges::any_of(outcome.remaining, [](const Diagnostic& found) {
    return found.severity != Severity::Note &&
           std::ranges::count(found.fixes, Fix::Confidence::Guess, &Fix::confidence) > 0;
  });
  return leftGuess && !options.guess ? result + ". A repair is left that is a guess, which --guess would apply"
                                     : result;
}

void printOutcome(const Options& options, const Model& original, const FixOutcome& outcome,
                  const std::vector<Change>& changes) {
  printDiagnostics(original, outcome.found);
  for (const AppliedFix& fix : outcome.applied) {
    print(styled(fix.confidence == Fix::Confidence::Certain ? "Applied: " : "Applied a guess: ", Style::Success) +
          styled(fix.title));
  }
  printChanges(changes);
  if (!outcome.applied.empty() && !outcome.remaining.empty()) {
    print(styled("After these repairs:", Style::Bold));
    printDiagnostics(*outcome.model, outcome.remaining);
  }
  for (const ProofStep& step : outcome.proof.value_or(Proof{}).steps) {
    constexpr std::array styles{Style::Success, Style::Failure, Style::Muted, Style::Warning};
    print(styled(fmt::format("{:8}", outcomeName(step.outcome)), styles.at(static_cast<size_t>(step.outcome))) +
          styled(step.title) + styled(step.detail.empty() ? "" : ": " + step.detail, Style::Muted));
  }
  print(styled(conclusion(options, outcome)));
}

Json outcomeJson(const Options& options, const Model& original, const FixOutcome& outcome,
                 const std::vector<Change>& changes) {
  Json json;
  json["diagnostics"] = diagnosticsJson(original, outcome.found);
  json["applied"] = Json::array();
  for (const AppliedFix& fix : outcome.applied) {
    json["applied"].push_back(
        {{"code", fix.code}, {"title", fix.title}, {"confidence", confidenceName(fix.confidence)}});
  }
  json["changes"] = changesJson(changes);
  json["remaining"] = diagnosticsJson(*outcome.model, outcome.remaining);
  json["proof"] = Json::array();
  for (const ProofStep& step : outcome.proof.value_or(Proof{}).steps) {
    json["proof"].push_back({{"title", step.title}, {"outcome", outcomeName(step.outcome)}, {"detail", step.detail}});
  }
  json["output"] = outcome.isProven() ? Json(options.output) : Json();
  return json;
}

}  // namespace

Verdict fixCommand(const Options& options) {
  Worker worker;
  const AnalysisPtr analysis = analysisOf(options, worker);
  const FixOutcome outcome =
      orThrow(fixModel(worker, analysis, options.provider(), options.guess, terminal::progress()));
  const Model& original = *analysis->model;
  // Before saving, which may replace the file that the original's weights are read from.
  const std::vector<Change> changes = describeChanges(original, *outcome.model);
  if (outcome.isProven()) orThrow(saveModel(*outcome.model, options.output, terminal::progress()));
  if (options.json) {
    printJson(outcomeJson(options, original, outcome, changes));
  } else {
    printOutcome(options, original, outcome, changes);
  }
  return outcome.isProven() ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope
