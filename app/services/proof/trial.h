#pragma once

#include "app/services/common/experiment.h"
#include "app/services/proof.h"
#include "core/model/lineage.h"

namespace onnxscope {

// What the steps of a proof share. A step that cannot be tried throws its Error.
struct Trial {
  Worker& worker;
  const ProofRequest& request;
  Experiment experiment;
  Lineage lineage;
  ShapesPtr originalShapes;
  ShapesPtr editedShapes;
  Tolerances originalTolerances{*request.original, *originalShapes, request.config};
  Tolerances editedTolerances{*request.edited, *editedShapes, request.config};
  FeedShapes currentShapes;
  Feeds currentFeeds;
  RunResult currentRun;  // Of the edited model.

  const Model& original() const { return *request.original; }
  const Model& edited() const { return *request.edited; }
  RunResult runEdited(const NamedData& feeds) const { return experiment.run(request.edited, feeds, request.config); }
  // The value of the original that an input or an output of the edited model stands for, if any.
  ValueId originalOf(ValueId port) const;
  // For an output of the edited model, in whichever model rounds it more. With no name, the loosest of all.
  double tolerance(std::string_view output = {}) const;
  // Like firstDifference(), with each output's own tolerance.
  std::string differenceOf(const NamedData& expected, const NamedData& actual) const;
};

Trial startTrial(Worker& worker, const ProofRequest& request, const Progress& progress);

ProofStep proveWithChecker(const Trial& trial);
// Where the original had no error, the edited model gives its outputs.
ProofStep proveSameOutputs(const Trial& trial);
// Along each freed axis, the whole gives what its parts give one by one. Unless outputs are expected at new sizes of
// them all, a last step says that nothing was there to compare with.
std::vector<ProofStep> proveFreedAxes(const Trial& trial);
// The target accepts the edited model and, if it runs models, gives the outputs of the current run.
std::vector<ProofStep> proveOnTarget(const Trial& trial, const ProviderConfig& target);

// "x 1×3, mask 1×8".
std::string feedSizesText(const NamedData& feeds);
// "fails at /MatMul_7: " and the runtime's words.
std::string failureText(const Model& model, const RunFailure& failure);

}  // namespace onnxscope
