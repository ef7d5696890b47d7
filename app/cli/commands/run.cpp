#include <algorithm>

#include "app/cli/inputs.h"
#include "app/cli/profile_option.h"
#include "app/cli/reports/diagnostics.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/profile.h"
#include "app/cli/reports/readings.h"
#include "app/cli/terminal.h"
#include "app/cli/tried_samples.h"
#include "app/services/diagnosed_run.h"
#include "app/services/output_checks.h"
#include "app/services/reports/run_json.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/platform/python.h"
#include "core/tensor/statistics.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::styled;

Result<DiagnosedRunPtr> execute(const Options& options, Worker& worker, const AnalysisPtr& analysis) {
  if (!options.step && options.until.empty()) {
    const RunOptions recording = options.profile ? profiledRun : RunOptions();
    return runAndDiagnose(worker, analysis, options.provider(), recording, terminal::progress());
  }
  if (options.profile) return fail("--profile times a whole run, so it does not go with --step or --until");
  const NodeId until = options.until.empty() ? NodeId{} : analysis->model->findNode(options.until);
  if (!options.until.empty() && !until) return fail("--until: the model has no node named {}", options.until);
  return stepAndDiagnose(worker, analysis, options.provider(), until, terminal::progress());
}

std::string outputText(const Datum& output) {
  if (!output.isTensor() || output.tensor.type() == ElementType::String) return datumText(output);
  const Statistics statistics = statisticsOf(output.tensor);
  const int64_t bad = output.tensor.count() - statistics.finite;
  const std::string text = datumText(output) + (bad > 0 ? fmt::format(", {} NaN or Inf", bad) : "");
  if (statistics.finite == 0) return text;
  return fmt::format("{}, from {:.4g} to {:.4g}, mean {:.4g}", text, statistics.min, statistics.max, statistics.mean);
}

std::vector<std::string> generatedInputs(const DiagnosedRun& run) {
  std::vector<std::string> inputs;
  for (const std::string& name : run.feeds.generated)
    inputs.push_back(name + " as " + datumText(run.feeds.data.at(name)));
  return inputs;
}

void printOutputs(const Options& options, const DiagnosedRun& run) {
  if (!run.feeds.generated.empty()) {
    print(styled(fmt::format("Generated {}, with seed {}", listed(generatedInputs(run)), run.analysis->plan.seed),
                 terminal::Style::Muted));
  }
  printDiagnostics(*run.analysis->model, run.diagnostics);
  for (const auto& [name, output] : run.result.outputs)
    print(styled(name, terminal::Style::Bold) + ": " + styled(outputText(output)));
  printReadings(readingsJson(options, run));
  if (const auto borrowed = run.borrowedNodes(); !borrowed.empty())
    print(styled(fmt::format("ONNX Runtime ran {} that Eigen lacks: {}", counted(std::ssize(borrowed), "node"),
                             listed(borrowed))));
  if (const Partitions partitions = partitionsOf(*run.analysis, run.config, run.result); !partitions.provider.empty())
    print(styled(partitions.summary()));
}

// The outputs have been printed, with the diagnostics of `shown`.
void printConclusion(const Options& options, const DiagnosedRun& shown, const DiagnosedRun& run) {
  Diagnostics added = run.diagnostics;
  std::erase_if(added, [&](const Diagnostic& found) {
    return std::ranges::any_of(shown.diagnostics, [&](const Diagnostic& old) {
      return old.code == found.code && old.message == found.message && old.details == found.details;
    });
  });
  if (!added.empty()) print();
  printDiagnostics(*run.analysis->model, added);
  if (run.optimizerCheck && run.optimizerCheck->outcome != OptimizerCheck::Outcome::Fault)
    print(styled(run.optimizerCheck->summary, terminal::Style::Muted));
  if (run.result.isOnlyBuilt && !run.result.failure) {
    return print(styled(fmt::format("Built by {}, which does not run models here: {}", run.analysis->runtime.name,
                                    tallyText(run.diagnostics))));
  }
  const bool isTimed = !run.result.failure && !options.step && options.until.empty();
  print(styled(fmt::format("{} on {}{}: {}", run.result.failure ? "Failed" : "Ran", run.analysis->runtime.name,
                           isTimed ? fmt::format(" in {:.1f} ms", run.result.runSeconds * 1000) : "",
                           tallyText(run.diagnostics))));
}

// With a Python or a plugin, it may be another than ours although the user has not named it.
void printLibrary(const ProviderConfig& config, const ProviderInfo& runtime) {
  if ((namedPython().empty() && config.providerLibrary.empty()) || runtime.library.empty()) return;
  print(styled(fmt::format("{} {} is {}", runtime.traits.name, runtime.traits.version, runtime.library),
               terminal::Style::Muted));
}

// Before the build, which may take minutes.
void refuseWhatNeedsOutputs(const Options& options, Worker& worker) {
  if (!isTarget(options.provider()) || (options.output.empty() && !options.profile)) return;
  const ProviderInfo target = orThrow(worker.describe(options.provider()));
  if (target.onlyBuilds)
    refuse("{} only builds models here, so there is nothing to save or to time", target.traits.name);
}

}  // namespace

Verdict runCommand(const Options& options) {
  Worker worker;
  if (!options.samples.empty() && !options.output.empty())
    refuse("--save writes the outputs of one feed, not of --samples");
  refuseWhatNeedsOutputs(options, worker);
  const TriedSamples tried(options, worker);
  if (!options.json && !options.markdown) tried.print();
  const AnalysisPtr analysis = analysisOf(tried.options, worker);
  const bool isChecked = !options.skipsOptimizerCheck && !options.step && options.until.empty();
  const std::unique_ptr<Worker> unoptimized =
      isChecked && !options.profile ? loadBothWays(worker, *analysis, options.provider(), terminal::progress())
                                    : nullptr;
  const DiagnosedRunPtr first = orThrow(execute(options, worker, analysis));
  if (!options.output.empty() && first->result.failure) {
    terminal::log(fmt::format("The run failed, so {} was not written", options.output));
  } else if (!options.output.empty()) {
    saveOutputs(options, *first);
  }
  if (!options.json && !options.markdown) printOutputs(options, *first);
  terminal::flush();

  const std::optional<Profile> profile = requestedProfile(options, worker, *first);
  const DiagnosedRunPtr run =
      isChecked ? orThrow(checkOutputs(worker, first, terminal::progress(), unoptimized.get())) : first;
  const ProviderInfo runtime = worker.describe(run->config).value_or(ProviderInfo());
  const auto printText = [&] {
    if (options.markdown) return print(markdownReport(*run->analysis->model, run->diagnostics));
    printConclusion(options, *first, *run);
    printLibrary(run->config, runtime);
    if (profile) printProfile(*profile);
  };
  const auto toJson = [&] {
    Json json = tried.addedTo(runJson(*run, profile));
    json["library"] = runtime.library;
    json["readings"] = readingsJson(options, *first);
    return json;
  };
  reportResult(options, toJson, printText);
  return tried.hasProblem() ? Verdict::FoundError : verdictOn(run->diagnostics, options.strict);
}

}  // namespace onnxscope
