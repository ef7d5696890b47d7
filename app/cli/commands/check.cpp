#include "app/cli/inputs.h"
#include "app/cli/reports/diagnostics.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/diagnosed_run.h"
#include "app/services/reports/diagnostics_json.h"
#include "core/base/text.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

struct CheckedModel {
  ModelPtr model;
  Diagnostics diagnostics;
  std::string verdictOfTarget;  // Empty if none was asked.
};

CheckedModel checkModel(const Options& options, Worker& worker) {
  const AnalysisPtr analysis = analysisOf(options, worker);
  if (!isTarget(options.provider())) return {analysis->model, analysis->diagnostics};
  const DiagnosedRunPtr run =
      orThrow(runAndDiagnose(worker, analysis, options.provider(), {.loadOnly = true}, terminal::progress()));
  const RuntimeTraits& target = analysis->runtime;
  return {analysis->model, run->diagnostics,
          fmt::format(", which {} {} {}", target.name, target.version,
                      run->result.failure ? "does not accept" : "accepts")};
}

Verdict checkOneModel(const Options& options, Worker& worker) {
  const CheckedModel checked = checkModel(options, worker);
  const Model& model = *checked.model;
  const Diagnostics& diagnostics = checked.diagnostics;
  const auto printText = [&] {
    if (options.markdown) return terminal::print(markdownReport(model, diagnostics));
    printDiagnostics(model, diagnostics);
    terminal::print(terminal::styled(
        fmt::format("Checked {}{}: {}", options.model, checked.verdictOfTarget, tallyText(diagnostics))));
  };
  reportResult(options, [&] { return Json{{"diagnostics", diagnosticsJson(model, diagnostics)}}; }, printText);
  return verdictOn(diagnostics, options.strict);
}

Json checkedModelJson(const std::string& path, const Result<CheckedModel>& checked, Verdict verdict) {
  Json json{{"model", path}, {"status", static_cast<int>(verdict)}};
  if (checked) {
    json["diagnostics"] = diagnosticsJson(*checked->model, checked->diagnostics);
  } else {
    json["error"] = checked.error().message;
  }
  return json;
}

// Among several, a model's name comes before its diagnostics.
void printCheckedModel(const Options& options, const CheckedModel& checked) {
  if (options.markdown) return terminal::print(markdownReport(*checked.model, checked.diagnostics));
  terminal::print(terminal::styled(options.model + checked.verdictOfTarget + ": " + tallyText(checked.diagnostics),
                                   terminal::Style::Bold));
  printDiagnostics(*checked.model, checked.diagnostics);
}

std::string verdictCountsText(const std::map<Verdict, int>& counts) {
  constexpr std::array words{"passed", "failed", "could not be checked"};
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : counts)
    parts.push_back(fmt::format("{} {}", count, words.at(static_cast<size_t>(verdict))));
  return joined(parts);
}

// A model that cannot be checked does not keep the others from it.
Verdict checkSeveralModels(Options options, Worker& worker) {
  if (!options.error.empty()) refuse("--error explains a message of one model, but several are given");
  std::map<Verdict, int> counts;
  Json entries = Json::array();
  for (const std::string& path : options.models) {
    options.model = path;
    const Result<CheckedModel> checked = guarded([&] { return checkModel(options, worker); });
    const Verdict verdict = checked ? verdictOn(checked->diagnostics, options.strict) : Verdict::NotDone;
    ++counts[verdict];
    if (!checked) terminal::log(fmt::format("{}: not checked: {}", path, checked.error().message));
    entries.push_back(checkedModelJson(path, checked, verdict));
    if (checked && !options.json) {
      printCheckedModel(options, *checked);
      // The log of a CI job shows the models in order, and each as soon as it is done.
      terminal::flush();
    }
  }
  const auto printText = [&] {
    terminal::print(
        fmt::format("Checked {}: {}", counted(std::ssize(options.models), "model"), verdictCountsText(counts)));
  };
  reportResult(options, [&] { return Json{{"models", entries}}; }, printText);
  return counts.rbegin()->first;
}

}  // namespace

Verdict checkCommand(const Options& options) {
  Worker worker;
  return options.models.size() > 1 ? checkSeveralModels(options, worker) : checkOneModel(options, worker);
}

}  // namespace onnxscope
