#pragma once

#include "app/services/blame/reference.h"

namespace onnxscope {

struct BlameRequest {
  ModelPtr model;
  ProviderConfig config;
  NamedData feeds;
  std::optional<double> tolerance;
  // In place of the tolerance: how these outputs are wrong, or nothing if they are right.
  std::function<std::string(const NamedData& outputs)> difference;
  bool listsAlternatives = true;  // That takes a run for every pass that changed the graph.
  // What the caller has found already, which saves loading a large model several times.
  std::optional<ReferenceRun> reference;
  std::optional<RunFailure> loadFailure;
};

// Which pass of ONNX Runtime's optimiser makes a model fail or change its results.
struct Blame {
  enum class Outcome {
    NoChange,
    FailsAnyway,  // With optimisation off too.
    Passes,       // Turning `passes` off makes the run right.
    Level,        // No pass that can be turned off does, but a lower level does.
  };

  Outcome outcome = Outcome::NoChange;
  std::string symptom;  // The runtime's words, or how an output changes.
  bool fails = false;
  NodeId node;                   // Where it fails.
  std::string nanOutput;         // One that holds NaN with optimisation off too.
  std::string referenceSetting;  // Of the run that was taken as right: "with optimisation off".

  std::vector<std::string> passes;
  std::vector<std::string> alternatives;  // Turning off any one of these also makes the run right.
  ProviderConfig cured;                   // The request's, with the change that makes the run right.
  // The shapes that the file states untruly, if the run is right without them: the model misled the pass.
  std::vector<std::string> untruths;
  ModelPtr optimizedModel;  // Null if the runtime cannot save it.

  bool found() const { return outcome == Outcome::Passes || outcome == Outcome::Level; }
  std::string headline() const;
  std::vector<std::string> explanation() const;
  // How to get `cured` in each of Python, the C API and onnxscope.
  std::vector<std::pair<std::string, std::string>> settings() const;
};

Result<Blame> blameOptimizer(Worker& worker, const BlameRequest& request, const Progress& progress = {});

}  // namespace onnxscope
