#pragma once

#include "core/feeds/feed_plan.h"
#include "providers/worker/worker.h"

namespace onnxscope {

struct ReduceRequest {
  ModelPtr model;
  ProviderConfig config;
  NamedData feeds;
  bool randomWeights = false;
};

// What goes wrong.
struct Symptom {
  enum class Kind { Failure, Nan, OptimizerChangesOutputs };

  Kind kind = Kind::Failure;
  std::string message;  // The runtime's words, or ours.
  double tolerance = 0;
};

// A model from which no single node can be taken without losing the symptom.
struct Reduction {
  ModelPtr model;
  NamedData feeds;
  ProviderConfig config;
  Symptom symptom;
  int64_t nodesBefore = 0;
  int trials = 0;

  bool triedRandomWeights = false;
  std::vector<std::string> randomised;  // Feeds, weights, constants and attributes.
  std::vector<std::string> kept;        // Those that hold the user's values.
  bool keptNotes = false;               // The fault needs what withoutNotes() would remove.

  std::string headline() const;
  // What of the user's data it holds.
  std::string privacyText() const;
  // A program that shows the symptom, given the names of the saved files.
  std::string python(const std::string& modelFile, const std::string& feedsFile) const;
};

// Fails if the model runs well.
Result<Reduction> reduceModel(Worker& worker, const ReduceRequest& request, const Progress& progress = {});

// For OUT.onnx: it, OUT.npz and OUT_repro.py.
struct ReductionFiles {
  explicit ReductionFiles(std::string modelPath);

  // Fails if one of them is among the files that the reduction was made from, or if the feeds or the script would
  // replace a file that an earlier reduction did not write.
  Result<> checkSpare(const Model& original, const FeedPlan& plan) const;
  Result<> write(const Reduction& reduction, const Progress& progress = {}) const;

  std::string model;
  std::string feeds;
  std::string script;
};

}  // namespace onnxscope
