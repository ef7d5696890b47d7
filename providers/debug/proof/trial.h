#pragma once

#include "core/edit/counterparts.h"
#include "core/model/model.h"
#include "providers/debug/proof.h"

namespace onnxscope {

// What the steps of a proof share.
struct Trial {
  Worker& worker;
  const ProofRequest& request;
  const Progress& progress;
  Counterparts pairs;
  ShapesPtr originalShapes;
  ShapesPtr editedShapes;
  FeedShapes currentShapes;
  Feeds currentFeeds;
  RunResult currentRun;  // Of the edited model.

  const Model& original() const { return *request.original; }
  const Model& edited() const { return *request.edited; }
  // Random operators are seeded, and the stage that the proof reported stays on show.
  Result<RunResult> run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config) const;
  // The value of the original that an input or an output of the edited model stands for, if any.
  ValueId originalOf(ValueId port) const;
  // That of the narrowest floating type that either model computes in.
  double tolerance() const;
};

// Where the original had no error, the edited model gives its outputs.
Result<ProofStep> proveSameOutputs(const Trial& trial);
// A batch along each freed axis equals its rows run one by one.
Result<std::vector<ProofStep>> proveRows(const Trial& trial);

// "x 1×3, mask 1×8".
std::string feedSizesText(const NamedData& feeds);
// "fails at /MatMul_7: " and the runtime's words.
std::string failureText(const Model& model, const RunFailure& failure);
// The name of the first that holds a NaN.
std::optional<std::string> firstWithNan(const NamedData& data);

}  // namespace onnxscope
