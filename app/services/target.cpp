#include "app/services/target.h"

#include <algorithm>
#include <cctype>

#include "app/services/partitions.h"
#include "app/services/target/reasons.h"
#include "app/services/target/search.h"
#include "app/services/target/size_profile.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/passes/by_hand/split.h"
#include "core/passes/lowering/lowering.h"
#include "providers/api/capabilities.h"

namespace onnxscope::target {
namespace {

void addOnce(std::vector<std::string>& list, std::string text) {
  if (!text.empty() && std::ranges::count(list, text) == 0) list.push_back(std::move(text));
}

Fix fixOf(const Findings& findings, const Analysis& analysis) {
  std::vector<std::string> titles;
  std::vector<std::string> assumptions;
  for (Rewrite rewrite : findings.rewrites) {
    rewrite.title.front() = static_cast<char>(std::tolower(rewrite.title.front()));
    addOnce(titles, rewrite.title);
    addOnce(assumptions, rewrite.assumption);
  }
  const auto apply = [original = analysis.model,
                      repaired = findings.repaired](const ModelPtr& model) -> Result<ModelPtr> {
    if (model != original) return fail("The model has changed since this repair was found");
    return repaired;
  };
  return {{fmt::format("Rewrite for {}: {}", analysis.runtime.name, joined(titles, "; ")), apply},
          joined(assumptions, ", and that ")};
}

// An input of a type that the target lacks can only be given another by the caller.
void adviseOnInputTypes(const Analysis& analysis, Diagnostic& found) {
  const Model& model = *analysis.model;
  for (const ValueId input : model.node(found.node).inputs) {
    if (!input || !model.isGraphInput(input) || model.constant(input)) continue;
    const ElementType type = model.value(input).declared.element;
    const bool isCommon = type == ElementType::Float32 || type == ElementType::Int32 || type == ElementType::Int64 ||
                          type == ElementType::Bool || type == ElementType::Float16 || type == ElementType::String;
    if (isCommon) continue;
    found.advice.push_back(
        fmt::format("if your program can feed {0} as another type than {1}, `edit --retype {2}` changes it",
                    model.value(input).name, typeName(type),
                    shellQuoted(model.value(input).name + (isFloating(type) ? "=float32" : "=int64"))));
  }
}

void adviseOnDeadEnd(const Analysis& analysis, Diagnostic& found) {
  const Model& model = *analysis.model;
  found.advice.push_back(fmt::format("no rewrite was found that {} accepts, so {} is in the way", analysis.runtime.name,
                                     operatorText(model.node(found.node))));
  adviseOnInputTypes(analysis, found);
  if (!computesBefore(model, {found.node})) return;
  const std::string name = shellQuoted(model.displayName(found.node));
  found.advice.emplace_back("you can split the model there, and run the second half elsewhere");
  found.advice.push_back(
      fmt::format("`edit --keep-before {0}` writes the first half, and `edit --keep-from {0}` the second", name));
}

Diagnostic diagnosticOf(const Finding& finding, const Analysis& analysis) {
  const Model& model = *analysis.model;
  const Refused& refused = finding.refused;
  const std::string& name = analysis.runtime.name;
  Diagnostic found{.code = codes::refusedByTarget, .runtimeName = name, .runtimeMessage = refused.message};
  std::string reason = reasonIn(refused.message);
  if (refused.nodes.empty()) {
    found.message = name + " refuses the model as a whole";
    if (!reason.empty()) found.causes.push_back({.message = reason});
    return found;
  }
  found.node = refused.nodes.front();
  found.alike.assign(refused.nodes.begin() + 1, refused.nodes.end());
  const std::string kind = operatorText(model.node(found.node));
  const bool callsFunction = bool(model.functionOf(model.node(found.node)));
  if (callsFunction && lacksOperator(refused.message)) reason = "it lacks this function, or an operator in its body";
  found.message = found.alike.empty() ? fmt::format("{} refuses this {}", name, kind)
                                      : fmt::format("{} refuses {} {} nodes", name, refused.nodes.size(), kind);
  if (!lacksOperator(refused.message))
    found.details = shortened(inputLines(model, found.node, *analysis.symbolic, analysis.concrete.get()));
  std::vector<std::string> others;
  for (const NodeId id : found.alike) others.push_back(model.displayName(id));
  if (!others.empty()) found.details.push_back("it also refuses " + listed(others, "and", 3));
  if (!refused.isNamed && !callsFunction && model.allNodes().size() > 1)
    found.details.emplace_back(
        "its message names no node; cutting the model shorter shows that the refusal begins here");
  if (!reason.empty()) found.causes.push_back(nodeCause(model, found.node, reason));
  if (!finding.isRepaired) adviseOnDeadEnd(analysis, found);
  return found;
}

// Asking takes as long as loading the model several times, so it waits until the fix is applied.
std::optional<Fix> fixOfFallback(const DiagnosedRun& run, const Diagnostic& fallback) {
  const AnalysisPtr& analysis = run.analysis;
  const auto fits = [&](const Lowering& lowering) {
    return lowering.assumption.empty() &&
           lower(analysis->model, analysis->symbolic, lowering, std::span(&fallback.node, 1)).value_or(nullptr);
  };
  if (!fallback.node || std::ranges::none_of(lowerings(), fits)) return {};
  const auto apply = [config = run.config, traits = analysis->runtime, feeds = run.feeds](const ModelPtr& model,
                                                                                          const Progress& progress) {
    return guarded([&] {
      Worker worker;
      Questioner questioner(worker, config, traits, progress);
      const Findings findings = findAndRepair(questioner, model, feeds, questioner.ask({model, feeds.data}), false);
      if (findings.rewrites.empty()) refuse("No rewrite was found that takes a node off the CPU");
      return findings.repaired;
    });
  };
  return Fix::certain({"Try to rewrite the nodes that are left to the CPU", apply});
}

}  // namespace

Diagnostics explainRefusal(Worker& worker, const DiagnosedRun& run, const Progress& progress) {
  const Analysis& analysis = *run.analysis;
  Questioner questioner(worker, run.config, analysis.runtime, progress);
  std::vector<Refused> first = questioner.read({analysis.model, run.feeds.data}, *run.result.failure);
  const Findings findings = findAndRepair(questioner, analysis.model, run.feeds, std::move(first), true);
  Diagnostics diagnostics;
  for (const Finding& finding : findings.list) {
    if (finding.refused.isLeftToCpu) continue;
    Diagnostic& found = diagnostics.emplace_back(diagnosticOf(finding, analysis));
    if (finding.isRepaired && !findings.rewrites.empty()) found.fixes.push_back(fixOf(findings, analysis));
  }
  if (!findings.isComplete && diagnostics.front().node)
    diagnostics.front().details.emplace_back("it could not be asked about all the other nodes, and may refuse more");
  return diagnostics;
}

Diagnostics fallbackNotes(const DiagnosedRun& run) {
  const Analysis& analysis = *run.analysis;
  Diagnostics notes = fallbackDiagnostics(analysis, partitionsOf(analysis, run.config, run.result));
  // One fix serves them all.
  for (Diagnostic& fallback : notes) {
    if (std::optional<Fix> fix = fixOfFallback(run, fallback)) {
      fallback.fixes.push_back(std::move(*fix));
      break;
    }
  }
  return notes;
}

Result<RunResult> build(Worker& worker, DiagnosedRun& run, const Progress& progress) {
  const Analysis& analysis = *run.analysis;
  const auto buildWith = [&](const ProviderConfig& config) {
    return worker.run(analysis.model, run.feeds.data, config, {.loadOnly = true}, progress);
  };
  const std::optional<SizeProfile> profile =
      capabilitiesOf(run.config).needsSizeProfile ? sizeProfileOf(analysis) : std::nullopt;
  if (!profile) return buildWith(run.config);

  Result<RunResult> forRange = buildWith(withSizeProfile(run.config, *profile));
  if (!forRange) return forRange;
  Result<RunResult> result = forRange->failure ? buildWith(run.config) : forRange;
  if (result && !result->failure)
    run.diagnostics.push_back(sizeProfileDiagnostic(analysis, *profile, forRange->failure));
  return result;
}

}  // namespace onnxscope::target
