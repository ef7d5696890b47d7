#pragma once

#include "app/cli/options.h"
#include "core/diagnose/analysis.h"
#include "core/model/own_files.h"
#include "core/shapes/infer.h"

// What a command works on. Like the commands, these throw an Error when the job cannot be done.
namespace onnxscope {

class Worker;

// What the command line names for reading.
ProtectedFiles filesNamedBy(const Options& options);
// Refuses an output that would replace the model's data, or one of those files.
ModelPtr openModel(const std::string& path, const Options& options);
// Says on standard error which feeds were generated.
void logGenerated(const Feeds& feeds, uint64_t seed);

// --dim NAME=SIZE, for the commands that pin or rename the symbol.
Edit parseDimOption(std::string_view text);

struct Inputs {
  // Opens the model and reads the feeds.
  explicit Inputs(const Options& options);

  // For the sizes that the user gave, and no others.
  InferenceOptions givenSizes() const;
  // Null if no size was given.
  ShapesPtr concreteShapes() const;
  // Says on standard error which were generated.
  Feeds feeds() const;

  ModelPtr model;
  ShapesPtr symbolic;
  FeedPlan plan;
};

// Checks the model and its feeds against the chosen provider, and explains --error if it is given.
AnalysisPtr analysisOf(const Options& options, Worker& worker);

}  // namespace onnxscope
