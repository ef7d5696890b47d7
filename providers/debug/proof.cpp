#include "providers/debug/proof.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "core/shapes/infer.h"
#include "providers/debug/proof/trial.h"

namespace onnxscope {
namespace {

using Outcome = ProofStep::Outcome;

// The checker's findings quote names, so an old finding at a renamed node would look like a new one.
ModelPtr originalWithNewNames(const Trial& trial) {
  ModelEditor editor(trial.request.original);
  for (const NodeId id : trial.edited().allNodes()) {
    const NodeId former = trial.pairs.former(id);
    const std::string& name = trial.edited().node(id).name;
    if (former && trial.original().node(former).name != name) editor.node(former).name = name;
  }
  for (const ValueId id : trial.edited().allValues()) {
    const ValueId former = trial.pairs.former(id);
    const std::string& name = trial.edited().value(id).name;
    if (former && trial.original().value(former).name != name) editor.value(former).name = name;
  }
  return editor.finish();
}

// The checker stops at the first node that breaks its schema, so mending an earlier fault can bring an old one to
// light.
bool isAboutUntouchedNode(const Trial& trial, const std::string& finding) {
  return trial.pairs.keptIds() && std::ranges::any_of(trial.edited().allNodes(), [&](NodeId id) {
           const Node& is = trial.edited().node(id);
           if (!trial.pairs.former(id) || !finding.ends_with(fmt::format("Name: {} OpType: {}", is.name, is.opType)))
             return false;
           const Node& was = trial.original().node(id);
           return was.opType == is.opType && was.attributes == is.attributes && was.inputs.size() == is.inputs.size() &&
                  is.subgraphs().empty();
         });
}

ProofStep proveWithChecker(const Trial& trial) {
  std::vector<std::string> findings = checkerFindings(trial.edited());
  if (findings.empty()) return {"Passes the onnx checker", Outcome::Passed};
  const std::string inherited = fmt::format("The original has the same {}, such as: {}",
                                            counted(std::ssize(findings), "finding"), findings.front());
  for (const ModelPtr& original : {trial.request.original, originalWithNewNames(trial)}) {
    if (findings.empty()) break;
    const std::vector<std::string> list = checkerFindings(*original);
    const std::set<std::string> known(list.begin(), list.end());
    std::erase_if(findings, [&](const std::string& finding) {
      return known.contains(finding) || (!known.empty() && isAboutUntouchedNode(trial, finding));
    });
  }
  if (findings.empty()) return {"The onnx checker finds nothing new", Outcome::Passed, inherited};
  // Most findings after the first only follow from it.
  const std::string more = findings.size() > 1 ? fmt::format(" (and {} more)", findings.size() - 1) : "";
  return {"Fails the onnx checker", Outcome::Failed, findings.front() + more};
}

Result<ProofStep> proveItRuns(Trial& trial) {
  const std::string title = "Runs on the current feeds";
  trial.currentShapes = planShapes(trial.edited(), *trial.editedShapes, trial.request.plan);
  auto feeds = makeFeeds(trial.edited(), *trial.editedShapes, trial.request.plan);
  if (!feeds) return fail(feeds.error());
  auto result = trial.run(trial.request.edited, feeds->data, trial.request.config);
  if (!result) return fail(result.error());
  trial.currentFeeds = std::move(*feeds);
  trial.currentRun = std::move(*result);

  if (const auto& failure = trial.currentRun.failure) {
    return ProofStep{"Does not run on the current feeds", Outcome::Failed,
                     "It " + failureText(trial.edited(), *failure)};
  }
  const bool generated = !trial.currentFeeds.generated.empty();
  const std::string sizes = feedSizesText(trial.currentFeeds.data) + (generated ? ", with generated values" : "");
  const auto nan = firstWithNan(trial.currentRun.outputs);
  if (!nan) return ProofStep{title, Outcome::Passed, sizes};
  const bool feedsToBlame = generated || firstWithNan(trial.currentFeeds.data);
  const std::string detail = fmt::format("The output {} holds NaN, for {}", *nan, sizes);
  if (feedsToBlame) return ProofStep{title, Outcome::Passed, detail};
  return ProofStep{"Gives NaN on the current feeds", Outcome::Failed, detail};
}

}  // namespace

bool Proof::holds() const {
  return std::ranges::none_of(steps, [](const ProofStep& step) { return step.outcome == Outcome::Failed; });
}

Result<Proof> prove(Worker& worker, const ProofRequest& request, const Progress& progress) {
  const Progress quiet{.isCancelled = progress.isCancelled};
  progress.report("Running the onnx checker", 0);
  const auto originalShapes = inferShapes(*request.original, {}, quiet);
  const auto editedShapes = inferShapes(*request.edited, {}, quiet);
  if (!originalShapes || !editedShapes) return cancelled();
  Trial trial{worker,          request,      progress, Counterparts(*request.original, *request.edited),
              *originalShapes, *editedShapes};
  Proof proof{{proveWithChecker(trial)}};

  progress.report("Running on the current feeds", 0.2);
  const auto runs = proveItRuns(trial);
  if (!runs) return fail(runs.error());
  proof.steps.push_back(*runs);
  if (request.edited == request.original || trial.currentRun.failure) return proof;

  progress.report("Comparing with the original", 0.4);
  const auto same = proveSameOutputs(trial);
  if (!same) return fail(same.error());
  proof.steps.push_back(*same);

  progress.report("Running a batch row by row", 0.7);
  const auto rows = proveRows(trial);
  if (!rows) return fail(rows.error());
  proof.steps.insert(proof.steps.end(), rows->begin(), rows->end());
  return proof;
}

}  // namespace onnxscope
