#include "app/services/fix.h"

#include <algorithm>

#include "app/cli/inputs.h"
#include "app/cli/reports/changes.h"
#include "app/cli/reports/diagnostics.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/proof.h"
#include "app/cli/terminal.h"
#include "app/cli/tried_samples.h"
#include "app/services/common/saved_outputs.h"
#include "app/services/reports/edit_json.h"
#include "app/services/target/size_profile.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

std::string conclusion(const Options& options, const FixOutcome& outcome) {
  if (!outcome.proof) return "Wrote nothing: an error remains";
  if (!outcome.mayBeWritten()) return "Wrote nothing: a check failed";
  if (outcome.applied.empty()) {
    return fmt::format("{}, and wrote {} unchanged",
                       outcome.unrepaired.empty() ? "Found nothing to repair" : "Repaired nothing", options.output);
  }
  const auto guesses = std::ranges::count_if(
      outcome.applied, [](const AppliedFix& applied) { return !applied.fix.isCertain() && !applied.isConfirmed; });
  return fmt::format("Wrote {} with {}{}", options.output, counted(std::ssize(outcome.applied), "repair"),
                     guesses == 0 ? "" : fmt::format(", including {}", counted(guesses, "guess", "guesses")));
}

std::string unrepairedLine(const Unrepaired& left, const Diagnostics& remaining) {
  const auto found = std::ranges::find(remaining, left.code, &Diagnostic::code);
  const bool hasOnlyAdvice = found != remaining.end() && found->fixes.empty() && !found->advice.empty();
  return fmt::format("Left {}[{}]: {}.{}", severityName(left.severity), left.code, left.reason,
                     hasOnlyAdvice ? " Its help says what you can do." : "");
}

std::vector<std::string> summaryLines(const Options& options, const FixOutcome& outcome) {
  std::vector<std::string> lines;
  for (const Unrepaired& left : outcome.unrepaired) lines.push_back(unrepairedLine(left, outcome.remaining));
  lines = shortened(std::move(lines), 8);
  lines.push_back(conclusion(options, outcome) + ".");
  if (outcome.proof) lines.push_back(outcome.proof->summary());
  return lines;
}

void printApplied(const AppliedFix& applied) {
  const char* label = applied.fix.isCertain() ? "Applied: "
                      : applied.isConfirmed   ? "Applied, and confirmed by the expected outputs: "
                                              : "Applied a guess: ";
  print(styled(label, Style::Success) + styled(applied.fix.edit.title));
  if (applied.isConfirmed) return;
  for (const std::string& line : assumptionLines(applied.fix)) print("  " + styled(line));
}

bool rewritesForTarget(const AppliedFix& applied) {
  return applied.code == codes::refusedByTarget || applied.code == codes::cpuFallback;
}

void printOutcome(const Options& options, const Model& original, const FixOutcome& outcome,
                  const std::vector<Change>& changes) {
  printDiagnostics(original, outcome.found);
  for (const AppliedFix& applied : outcome.applied) printApplied(applied);
  // A rewrite for a target replaces nodes by the dozen, and its title says more than their list.
  constexpr size_t fewChanges = 3;
  printChanges(changes, std::ranges::any_of(outcome.applied, rewritesForTarget) ? fewChanges : usualChangesShown);
  if (!outcome.applied.empty() && !outcome.remaining.empty()) {
    print(styled("After these repairs:", Style::Bold));
    printDiagnostics(*outcome.model, outcome.remaining);
  }
  if (outcome.proof) printProof(*outcome.proof);
  for (const std::string& line : summaryLines(options, outcome)) print(styled(line));
}

}  // namespace

Verdict fixCommand(const Options& options) {
  if (!options.against.empty()) return fixAgainstCommand(options);
  if (options.minCosine || options.minSnr) refuse("--min-cosine and --min-snr go with --against");
  if (!options.samples.empty() && !options.expected.empty())
    refuse("--expected holds the outputs of one feed, not of --samples");
  Worker worker;
  const TriedSamples tried(options, worker);
  const AnalysisPtr analysis = analysisOf(tried.options, worker);
  const Model& original = *analysis->model;
  FixOptions wanted{.guess = options.guess, .checksOptimizer = !options.skipsOptimizerCheck, .samples = tried.samples};
  if (!options.expected.empty()) wanted.expected = readSavedOutputs(options.expected, original).tensors;
  FixOutcome outcome = orThrow(fixModel(worker, analysis, options.provider(), wanted, terminal::progress()));
  target::nameExportedFile(outcome.remaining, options.output);
  // Before saving, which may replace the file that the original's weights are read from.
  const std::vector<Change> changes = describeChanges(original, *outcome.model);
  if (outcome.mayBeWritten()) orThrow(saveModel(*outcome.model, options.output, terminal::progress()));
  const auto toJson = [&] {
    const std::string summary = joined(summaryLines(options, outcome), " ");
    return withWritingOutcome(fixOutcomeJson(original, outcome, changes), options, summary, outcome.mayBeWritten());
  };
  reportResult(options, toJson, [&] {
    tried.print();
    printOutcome(options, original, outcome, changes);
  });
  return outcome.mayBeWritten() ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope
