#include "app/services/proof.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "app/services/common/nan.h"
#include "app/services/optimizer/rounding.h"
#include "app/services/proof/trial.h"
#include "app/services/sample_runs.h"
#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"
#include "core/shapes/infer.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

using Outcome = ProofStep::Outcome;

// The checker's findings quote names, so an old finding at a renamed node would look like a new one.
ModelPtr originalWithNewNames(const Trial& trial) {
  ModelEditor editor(trial.request.original);
  for (const NodeId id : trial.edited().allNodes()) {
    const std::string& name = trial.edited().node(id).name;
    const NodeId former = trial.lineage.nodes.origin(id);
    if (trial.lineage.nodes.successor(former) == id) editor.node(former).name = name;
  }
  for (const ValueId id : trial.edited().allValues()) {
    const std::string& name = trial.edited().value(id).name;
    const ValueId former = trial.lineage.values.origin(id);
    if (trial.lineage.values.successor(former) == id) editor.value(former).name = name;
  }
  return editor.finish();
}

// The checker stops at the first node that breaks its schema, so mending an earlier fault can bring an old one to
// light.
bool isAboutUntouchedNode(const Trial& trial, const std::string& finding) {
  return std::ranges::any_of(trial.edited().allNodes(), [&](NodeId id) {
    const Node& is = trial.edited().node(id);
    const NodeId former = trial.lineage.nodes.origin(id);
    if (!former || !finding.ends_with(fmt::format("Name: {} OpType: {}", is.name, is.opType))) return false;
    const Node& was = trial.original().node(former);
    return was.opType == is.opType && was.attributes == is.attributes && was.inputs.size() == is.inputs.size() &&
           is.subgraphs().empty();
  });
}

ProofStep proveItRuns(Trial& trial) {
  const std::string title = "Runs on the current feeds";
  trial.currentShapes = planShapes(trial.edited(), *trial.editedShapes, trial.request.plan);
  trial.currentFeeds = orThrow(makeFeeds(trial.edited(), *trial.editedShapes, trial.request.plan));
  trial.currentRun = trial.runEdited(trial.currentFeeds.data);
  if (const auto& failure = trial.currentRun.failure) {
    return {"Does not run on the current feeds", Outcome::Failed, "It " + failureText(trial.edited(), *failure)};
  }
  const bool generated = !trial.currentFeeds.generated.empty();
  const std::string sizes = feedSizesText(trial.currentFeeds.data) + (generated ? ", with generated values" : "");
  const auto nan = firstWithNan(trial.currentRun.outputs);
  if (!nan) return {title, Outcome::Passed, sizes};
  const bool feedsToBlame = generated || firstWithNan(trial.currentFeeds.data);
  const std::string detail = fmt::format("The output {} holds NaN, for {}", *nan, sizes);
  if (feedsToBlame) return {title, Outcome::Passed, detail};
  return {"Gives NaN on the current feeds", Outcome::Failed, detail};
}

ProofStep proveExpectedOutputs(const Trial& trial) {
  const std::string sizes = feedSizesText(trial.currentFeeds.data);
  // A whole run does not show the inner tensors that were saved beside the outputs.
  NamedData expected = trial.request.expected;
  std::erase_if(expected, [&](const auto& saved) {
    const ValueId id = trial.edited().findValue(saved.first);
    return !trial.currentRun.outputs.contains(saved.first) && id && !trial.edited().isGraphOutput(id);
  });
  if (const std::string difference = trial.differenceOf(expected, trial.currentRun.outputs); !difference.empty())
    return {"Does not give the expected outputs", Outcome::Failed, fmt::format("{}; for {}", difference, sizes)};
  return {"Gives the expected outputs", Outcome::Passed, "For " + sizes};
}

std::vector<std::string> claimsThatAre(const Proof& proof, Outcome outcome) {
  std::vector<std::string> claims;
  for (const ProofStep& step : proof.steps) {
    if (step.outcome != outcome) continue;
    std::string& claim = claims.emplace_back(step.title);
    claim.front() = static_cast<char>(std::tolower(claim.front()));
  }
  return claims;
}

// As when both have an operator that only the target knows.
bool isRefusedInTheSameWay(const Trial& trial) {
  const RunFailure& edited = *trial.currentRun.failure;
  if (edited.stage != RunFailure::Stage::Load || !edited.node) return false;
  const RunResult original = trial.experiment.run(trial.request.original, {}, trial.request.config);
  return original.failure && original.failure->stage == RunFailure::Stage::Load &&
         original.failure->node == trial.lineage.nodes.origin(edited.node);
}

Proof proveByRunning(Trial& trial, const Progress& progress) {
  const ProofRequest& request = trial.request;
  const Experiment& experiment = trial.experiment;
  Proof proof{{proveWithChecker(trial)}};

  experiment.report("Running on the current feeds", 0.2);
  proof.steps.push_back(proveItRuns(trial));
  if (trial.currentRun.failure) return proof;
  if (!request.expected.empty()) proof.steps.push_back(proveExpectedOutputs(trial));
  std::ranges::move(orThrow(proveOnSamples(trial.worker, request, progress)), std::back_inserter(proof.steps));
  if (request.edited == request.original) return proof;

  experiment.report("Comparing with the original", 0.4);
  proof.steps.push_back(proveSameOutputs(trial));

  experiment.report("Running part by part", 0.7);
  std::ranges::move(proveFreedAxes(trial), std::back_inserter(proof.steps));
  return proof;
}

// Such a target may not run models at all, and usually refuses the original, so ONNX Runtime compares the two.
Proof proveForScript(Worker& worker, const ProofRequest& request, const Progress& progress) {
  const auto proveOn = [&](ProviderConfig reference) {
    ProofRequest runnable = request;
    runnable.config = std::move(reference);
    Trial trial = startTrial(worker, runnable, progress);
    Proof proof = proveByRunning(trial, progress);
    if (trial.currentRun.failure && isRefusedInTheSameWay(trial))
      proof.steps.back() = {"Gives the original's outputs", Outcome::Skipped, "ONNX Runtime loads neither of them"};
    std::ranges::move(proveOnTarget(trial, request.config), std::back_inserter(proof.steps));
    return proof;
  };
  Proof plain = proveOn({.threads = request.config.threads});
  if (plain.holds() || !optimizer::hasInt8Weights(*request.original)) return plain;
  Proof exact = proveOn({.threads = request.config.threads, .options = {{"session.x64quantprecision", "1"}}});
  if (!exact.holds()) return plain;
  exact.steps.push_back({"Differs from the original under ONNX Runtime's default settings", Outcome::Differs,
                         "The original's 8-bit products saturate on this processor, so the checks above were made with "
                         "session.x64quantprecision=1"});
  return exact;
}

}  // namespace

ProofStep proveWithChecker(const Trial& trial) {
  if (trial.edited().opset() > newestKnownOpset() || trial.edited().header().irVersion > newestKnownIrVersion())
    return {"Passes the onnx checker", Outcome::Skipped, "The model is newer than the checker."};
  std::vector<std::string> findings = checkerFindings(trial.edited());
  if (findings.empty()) return {"Passes the onnx checker", Outcome::Passed};
  // The checker stops at a fault, and may crash on one, so it has not looked at what the edits changed.
  const ProofStep inherited{"Passes the onnx checker", Outcome::Skipped,
                            "It gets no further with the original: " + findings.front()};
  for (const ModelPtr& original : {trial.request.original, originalWithNewNames(trial)}) {
    if (findings.empty()) break;
    const std::vector<std::string> list = checkerFindings(*original);
    const std::set<std::string> known(list.begin(), list.end());
    std::erase_if(findings, [&](const std::string& finding) {
      return known.contains(finding) || (!known.empty() && isAboutUntouchedNode(trial, finding));
    });
  }
  if (findings.empty()) return inherited;
  // Most findings after the first only follow from it.
  const std::string more = findings.size() > 1 ? fmt::format(" (and {} more)", findings.size() - 1) : "";
  return {"Fails the onnx checker", Outcome::Failed, findings.front() + more};
}

Trial startTrial(Worker& worker, const ProofRequest& request, const Progress& progress) {
  const Experiment experiment(worker, progress);
  experiment.report("Running the onnx checker", 0);
  return {worker,
          request,
          experiment,
          lineageBetween(*request.original, *request.edited).value_or(Lineage()),
          orThrow(inferShapes(*request.original, {}, experiment.quiet())),
          orThrow(inferShapes(*request.edited, {}, experiment.quiet()))};
}

bool Proof::holds() const { return count(Outcome::Failed) == 0; }

int64_t Proof::count(Outcome outcome) const { return std::ranges::count(steps, outcome, &ProofStep::outcome); }

std::string Proof::summary() const {
  std::vector<std::string> sentences;
  const auto add = [&](Outcome outcome, std::string_view opening, std::string_view conjunction) {
    const std::vector<std::string> claims = claimsThatAre(*this, outcome);
    if (!claims.empty()) sentences.push_back(fmt::format("{} {}.", opening, listed(claims, conjunction)));
  };
  add(Outcome::Failed, "It", "and");
  add(Outcome::Differs, "It", "and");
  add(Outcome::Passed, "Checked that it", "and");
  add(Outcome::Skipped, "Not checked whether it", "or");
  return joined(sentences, " ");
}

Result<Proof> prove(Worker& worker, const ProofRequest& request, const Progress& progress) {
  return guarded([&] {
    if (capabilitiesOf(request.config).isInPython) return proveForScript(worker, request, progress);
    Trial trial = startTrial(worker, request, progress);
    return proveByRunning(trial, progress);
  });
}

}  // namespace onnxscope
