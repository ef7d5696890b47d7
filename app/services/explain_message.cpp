#include "app/services/explain_message.h"

#include <algorithm>
#include <cctype>

#include "app/services/blame/passes.h"
#include "app/services/explain/investigation.h"
#include "app/services/optimizer/fault.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"

namespace onnxscope {
namespace {

// Whether it says no more than the message does.
bool onlyRestatesMessage(const Diagnostic& found, const Analysis& given) {
  const auto isSame = [&](const Diagnostic& known) { return known.code == found.code && known.node == found.node; };
  return explain::hasCode(found, {codes::runtimeFailure, codes::unsupportedOperator}) &&
         std::ranges::none_of(given.diagnostics, isSame);
}

// Versions and bindings wrap the same reason differently, so most of its words are enough.
bool hasWordsOf(std::string_view message, const std::string& reason) {
  const auto isLetter = [](unsigned char c) { return std::isalpha(c) != 0; };
  int words = 0;
  int shared = 0;
  for (auto begin = std::ranges::find_if(reason, isLetter); begin != reason.end();) {
    const auto end = std::find_if_not(begin, reason.end(), isLetter);
    if (end - begin > 3) {
      ++words;
      if (message.find(std::string_view(begin, end)) != message.npos) ++shared;
    }
    begin = std::find_if(end, reason.end(), isLetter);
  }
  return words > 0 && 3 * shared >= 2 * words;
}

// The diagnosis of a run that fails as the message says.
std::optional<Diagnostic> reproduced(const DiagnosedRun& run, const Diagnostic& pasted) {
  if (!run.result.failure || run.diagnostics.empty()) return {};
  const RunFailure& failure = *run.result.failure;
  Diagnostic found = run.diagnostics.front();
  const std::string runtime = fmt::format("{} {}", run.analysis->runtime.name, run.analysis->runtime.version);
  const bool isSamePlace = pasted.node && (pasted.node == failure.node || pasted.node == found.node);
  const bool neverLoads = failure.stage == RunFailure::Stage::Load;
  const bool hasOtherPlace = pasted.node && failure.node && !isSamePlace;
  if ((hasWordsOf(pasted.runtimeMessage, runtimeGist(failure.message)) && (neverLoads || !hasOtherPlace)) ||
      (neverLoads && isSamePlace)) {
    found.details.push_back(runtime + " fails in the same way here");
  } else if (!pasted.node && !pasted.value && (neverLoads || run.feeds.generated.empty())) {
    found.details.push_back(
        fmt::format("the message names no place, so this is how {} fails here, which may be another fault", runtime));
  } else {
    return {};
  }
  return found;
}

// While a model runs, the name of a pass is only part of the name of a node that it made.
std::optional<Diagnostic> faultOfNamedPass(const Diagnostic& pasted, const DiagnosedRun* run) {
  if (pasted.runtimeMessage.find("while running") != std::string::npos) return {};
  const Passes passes = passesNamedIn(pasted.runtimeMessage);
  if (passes.empty()) return {};
  Diagnostic found{
      .code = codes::optimizerFault, .message = "that runtime's optimiser fails on the model", .node = pasted.node};
  if (run != nullptr && !run->result.failure) {
    found.details.push_back(fmt::format("{} {} runs it here, so the advice below could not be tried",
                                        run->analysis->runtime.name, run->analysis->runtime.version));
  }
  optimizer::addBlame(
      {.outcome = Blame::Outcome::Passes, .fails = true, .passes = passes, .cured = {.disabledPasses = passes}}, found);
  return found;
}

}  // namespace

Result<AnalysisPtr> explainMessage(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                   std::string_view message, const Progress& progress) {
  return guarded([&] {
    const AnalysisPtr read = orThrow(explainPastedError(*analysis, message));
    const Diagnostic& pasted = read->diagnostics.front();
    if (!onlyRestatesMessage(pasted, *analysis)) return read;
    const DiagnosedRunPtr run =
        Experiment::optional(runAndDiagnose(worker, analysis, config, {}, progress)).value_or(nullptr);
    std::optional<Diagnostic> found = run ? reproduced(*run, pasted) : std::nullopt;
    Analysis explained = *read;
    if (found) {
      explained.diagnostics = run->diagnostics;
    } else {
      found = faultOfNamedPass(pasted, run.get());
    }
    if (!found) return read;
    found->runtimeName = pasted.runtimeName;
    found->runtimeMessage = pasted.runtimeMessage;
    explained.diagnostics.front() = std::move(*found);
    return std::make_shared<const Analysis>(std::move(explained));
  });
}

}  // namespace onnxscope
