#pragma once

#include "core/diagnose/analysis.h"
#include "providers/worker/worker.h"

namespace onnxscope {

struct ProofStep {
  enum class Outcome { Passed, Failed, Skipped, Differs };  // Differs: outputs changed, after edits by hand.

  std::string title;  // "Runs on the current feeds".
  Outcome outcome = Outcome::Skipped;
  std::string detail;
};

struct Proof {
  std::vector<ProofStep> steps;

  bool holds() const;
};

struct ProofRequest {
  ModelPtr original;
  ModelPtr edited;
  FeedPlan plan;
  ProviderConfig config;
  bool editedByHand = false;  // Outputs may then differ on purpose.
};

// Checks that an edited model is fit to export: the onnx checker, a run, and the original's outputs where it worked.
Result<Proof> prove(Worker& worker, const ProofRequest& request, const Progress& progress = {});

}  // namespace onnxscope
