// The failure of a run is explained by what the analysis foresaw at that node, else by the node at which stepping
// fails, else by whichever change makes the whole model run.

#include <algorithm>

#include "app/services/explain/investigation.h"
#include "app/services/optimizer/fault.h"
#include "core/diagnose/examination.h"
#include "core/diagnose/node_faults.h"
#include "core/feeds/input_type.h"
#include "core/passes/repairs/repairs.h"
#include "providers/api/exhaustion.h"

namespace onnxscope::explain {
namespace {

using Stage = RunFailure::Stage;

bool isOfFile(const Diagnostic& found) {
  using namespace codes;
  return hasCode(found,
                 {versionTooNew, missingOpset,       danglingName,     duplicateName, repeatedNodeName, unsortedNodes,
                  cycle,         recursiveFunction,  unreadableWeight, invalidSize,   unknownOperator,  invalidNode,
                  mixedTypes,    staleType,          unknownRank,      versionTooOld, invalidAttribute, invalidSubgraph,
                  missingLocale, unsupportedOperator});
}

bool isOfFeeds(const Diagnostic& found) {
  using namespace codes;
  return hasCode(found, {missingFeed, feedType, feedRank, feedLayout, feedSize, fixedAxis});
}

// Faults that only a runtime which plans ahead on the file's shapes meets.
bool isOfPlanning(const Diagnostic& found) {
  return hasCode(found, {codes::sharedSymbol, codes::staleShape, codes::outputShape});
}

bool isError(const Diagnostic& found) { return found.severity == Severity::Error; }

bool isErrorOfFile(const Diagnostic& found) { return isOfFile(found) && isError(found); }

class Search {
 public:
  Search(Investigation& investigation, const RunFailure& failure)
      : investigation_(investigation),
        failure_(failure),
        analysis_(investigation.run.analysis),
        found_(investigation.run.diagnostics),
        wasStepped_(investigation.stepper != nullptr) {}

  void run() {
    if (!explain()) {
      Diagnostic found = unexplainedFailure(*analysis_, failure_.node, failure_.value, failure_.message);
      if (failure_.stage == Stage::Crash)
        found.message = analysis_->runtime.name + (wasKilled(failure_) ? " was killed" : " crashed");
      if (ranOutOfMemory(failure_)) found.message = analysis_->runtime.name + " ran out of memory";
      lead(std::move(found));
    }
    Diagnostic& first = found_.front();
    first.severity = Severity::Error;
    if (isOfPlanning(first) && failure_.node && !failure_.exact && failure_.stage == Stage::Run)
      first.details.emplace_back("the runtime's message is about a node that its optimiser made at this place");
    first.runtimeName = analysis_->runtime.name;
    // Such a model never reaches the runtime, so the words are our own.
    if (!hasCode(first, {codes::unreadableWeight, codes::recursiveFunction})) first.runtimeMessage = failure_.message;
    fillPath(*analysis_->model, first);
  }

 private:
  bool explain() {
    if (wasKilled(failure_)) return false;
    if (byFileOrFeeds() || (failure_.exact && atNode(failure_.node))) return true;
    // Memory that runs out in mid-run may be a node's doing, but a model that is too large to load has no culprit.
    return !(failure_.stage == Stage::Load && ranOutOfMemory(failure_)) && byExperiment();
  }

  bool lead(Diagnostic found) {
    found_.insert(found_.begin(), std::move(found));
    return true;
  }

  bool leadWith(const std::function<bool(const Diagnostic&)>& explains) {
    const auto chosen = std::ranges::find_if(found_, explains);
    if (chosen == found_.end()) return false;
    std::rotate(found_.begin(), chosen, chosen + 1);
    return true;
  }

  void focusOn(NodeId node) {
    if (node == focus_) return;
    focus_ = node;
    analysis_ = orThrow(reanalyseAt(*analysis_, node, investigation_.progress));
    found_ = analysis_->diagnostics;
  }

  bool isAtFailure(const Diagnostic& found) const {
    return (failure_.node && found.node == failure_.node) || (failure_.value && found.value == failure_.value);
  }

  // A provider that takes only part of the graph needs a stored rank for the tensor at the cut.
  bool byUnstoredRank() {
    if (failure_.stage != Stage::Load || !failure_.value || !analysis_->model->producer(failure_.value)) return false;
    Diagnostic found = unexplainedFailure(*analysis_, failure_.node, failure_.value, failure_.message);
    return found.code == codes::unknownRank && lead(std::move(found));
  }

  // A warning becomes the cause only if its repair removes the failure. An operator that the runtime names as it
  // refuses the model has no such repair, and needs none to be known as the cause.
  bool isProven(const Diagnostic& found) {
    const bool isMissing = found.code == codes::unknownOperator && found.severity == Severity::Warning;
    return isError(found) || isMissing || cures(found);
  }

  bool byFileOrFeeds() {
    if (byUnstoredRank()) return true;
    if (failure_.stage == Stage::Load && std::ranges::any_of(found_, isOfFile)) {
      const auto isNamed = [&](const Diagnostic& found) { return isOfFile(found) && isAtFailure(found); };
      if (failure_.node && std::ranges::none_of(found_, isNamed)) focusOn(failure_.node);
      if (leadWith([&](const Diagnostic& found) { return isNamed(found) && isProven(found); })) return true;
      const auto isErrorThere = [&](const Diagnostic& found) {
        return failure_.exact && isAtFailure(found) && isError(found) && !isOfPlanning(found);
      };
      if (leadWith(isErrorThere) || leadWith(isErrorOfFile)) return true;
    }
    // A runtime that does not load the model has not seen the feeds.
    if (failure_.stage == Stage::Load)
      return leadWith([](const Diagnostic& found) { return found.code == codes::missingFeed; });
    return leadWith([&](const Diagnostic& found) { return isOfFeeds(found) && isAtFailure(found); }) ||
           leadWith(isOfFeeds);
  }

  bool atNode(NodeId node) {
    const auto isHere = [&](const Diagnostic& found) {
      return found.node == node && isError(found) && !isOfPlanning(found);
    };
    if (leadWith(isHere)) return true;
    focusOn(node);
    return leadWith(isHere);
  }

  bool byExperiment() {
    const StepState& steps = investigation_.stepThrough();
    const bool survivesAlone = failure_.exact && failure_.stage == Stage::Run &&
                               !investigation_.model().functionOf(investigation_.model().node(failure_.node)) &&
                               std::ranges::count(steps.done, failure_.node) > 0 && steps.next != failure_.node;
    if (!steps.failure || survivesAlone) return byPlanning() || byOptimizer() || byWarning();
    const NodeId node = steps.failure->node;
    if (!node) return leadWith(isError);
    if (atNode(node) || leadWith(isErrorOfFile)) return true;
    // A runtime that loaded the model has the operator, and a note is for one that it may well have.
    const auto isUnknownHere = [&](const Diagnostic& found) {
      return found.code == codes::unknownOperator && found.node == node && found.severity != Severity::Note;
    };
    if (failure_.stage == Stage::Load && leadWith(isUnknownHere)) return true;
    // The runtime refuses the model as a whole, and so also its first node.
    const auto ending = [](const std::string& text) {
      return text.substr(text.size() - std::min<size_t>(text.size(), 60));
    };
    if (!failure_.node && failure_.stage == Stage::Load && steps.done.empty() &&
        ending(steps.failure->message) == ending(failure_.message))
      return false;
    Diagnostic found = explainStep(investigation_, *analysis_, node, failure_.stage == Stage::Load);
    if (found.causes.empty() && byEarlierFault(node)) return true;
    if (ranOutOfMemory(failure_)) found.message = analysis_->runtime.name + " ran out of memory in this node";
    if (steps.failure->stage == Stage::Crash) found.message = analysis_->runtime.name + " crashed in this node";
    return lead(std::move(found));
  }

  bool cures(const Edit& edit) {
    // A crash may come and go, whatever the repair.
    if (failure_.stage == Stage::Crash) return false;
    if (wasStepped_) return investigation_.stepsThroughWith(edit);
    const auto result = investigation_.runWith(edit);
    if (!result || !result->failure) return result.has_value();
    // A model that now loads may still fail on its feeds.
    return failure_.stage == Stage::Load &&
           (result->failure->stage == Stage::Feed || result->failure->stage == Stage::Run);
  }

  bool cures(const Diagnostic& found) { return !found.fixes.empty() && cures(found.fixes.front().edit); }

  // A fault that was foreseen further up, and whose repair makes the model run, is this failure too.
  bool byEarlierFault(NodeId node) {
    int trials = 4;
    if (!leadWith([&](const Diagnostic& found) {
          return found.severity != Severity::Note && !found.fixes.empty() && trials-- > 0 && cures(found);
        })) {
      return false;
    }
    Diagnostic& found = found_.front();
    found.message = "it fails on what an earlier node gives it";
    found.details = inputLines(*analysis_->model, node, *analysis_->symbolic, analysis_->concrete.get());
    found.node = node;
    found.path.clear();
    return true;
  }

  bool byPlanning() {
    const bool isClear = std::ranges::count_if(found_, isOfPlanning) == 1;
    const auto isForeseen = [](const Diagnostic& found) { return isOfPlanning(found) && isError(found); };
    const bool explained = (isClear && leadWith(isForeseen)) ||
                           leadWith([&](const Diagnostic& found) { return isOfPlanning(found) && cures(found); }) ||
                           leadWith(isForeseen) || byPlaceholders() || byUnconfirmedShapes();
    if (explained) placeAtFailure(found_.front(), *analysis_, failure_.node, failure_.message);
    return explained;
  }

  // A name such as "?" is a separate symbol on each axis, but the runtime may have taken them as one.
  bool byPlaceholders() {
    const Model& model = investigation_.model();
    std::map<std::string, std::vector<std::vector<Place>>> axesOfName;
    for (const Symbol& symbol : analysis_->symbolic->symbols()) {
      if (symbol.isPlaceholder && !symbol.name.empty()) axesOfName[symbol.name].push_back(symbol.axes);
    }
    for (const auto& [name, groups] : axesOfName) {
      if (groups.size() < 2) continue;
      Edit split = changeAxes(splitSymbols(model, {{name, groups}}));
      if (!cures(split)) continue;
      split.title = fmt::format("Give each axis named \"{}\" a name of its own", name);
      Symbol all{.name = name};
      for (const std::vector<Place>& group : groups) all.axes.push_back(group.front());
      return lead({.code = codes::sharedSymbol,
                   .message = fmt::format("the runtime takes all axes named \"{}\" to be equal", name),
                   .causes = {symbolCause(all, fmt::format("\"{}\" names {} axes", name, groups.size()))},
                   .fixes = {Fix::certain(std::move(split))}});
    }
    return false;
  }

  // Inference cannot check the shapes that are stored after an operator that it does not know.
  bool byUnconfirmedShapes() {
    const Model& model = investigation_.model();
    std::map<ValueId, DeclaredType> blank;
    Diagnostic found{.code = codes::staleShape, .message = "the model runs once its stored shapes are removed"};
    const auto& observed = investigation_.stepThrough().observed;
    for (const ValueId id : model.allValues()) {
      const Value& value = model.value(id);
      if (!value.declared.shape || !model.producer(id) || model.isGraphOutput(id)) continue;
      blank[id] = {};
      const auto seen = observed.find(id);
      if (seen == observed.end() || found.causes.size() == 2 || fits(seen->second.dims, patternOf(value.declared)))
        continue;
      found.causes.push_back(valueCause(model, id,
                                        fmt::format("the file stores {} as {}, but it is {}", value.name,
                                                    declaredTypeText(value.declared), dimsText(seen->second.dims))));
    }
    found.fixes = {Fix::certain(declareTypes("Remove the stored shapes of inner tensors", blank))};
    return !blank.empty() && cures(found) && lead(std::move(found));
  }

  bool byOptimizer() {
    auto found = optimizer::explainFailure(investigation_.worker, investigation_.run, investigation_.progress);
    return found && lead(std::move(*found));
  }

  // A flaw of the file that other runtimes accept, such as unsorted nodes, may keep this one from loading it.
  bool byWarning() {
    return failure_.stage == Stage::Load &&
           leadWith([&](const Diagnostic& found) { return isOfFile(found) && cures(found); });
  }

  Investigation& investigation_;
  const RunFailure& failure_;
  AnalysisPtr analysis_;
  Diagnostics& found_;
  const bool wasStepped_;  // The failure is one of Step, so that a whole run says nothing of it.
  NodeId focus_;
};

}  // namespace

void explainFailure(Investigation& investigation, const RunFailure& failure) { Search(investigation, failure).run(); }

}  // namespace onnxscope::explain
