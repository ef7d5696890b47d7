#pragma once

#include "core/diagnose/analysis.h"
#include "core/feeds/samples.h"
#include "providers/worker/worker.h"

namespace onnxscope {

struct ProofStep {
  // Skipped: it could not be checked, and so has not passed. Differs: outputs changed, after edits by hand.
  enum class Outcome { Passed, Failed, Skipped, Differs };

  std::string title;  // Reads after "it": "Runs on the current feeds".
  Outcome outcome = Outcome::Skipped;
  std::string detail;
};

struct Proof {
  std::vector<ProofStep> steps;

  // No step failed. Some may have been skipped.
  bool holds() const;
  int64_t count(ProofStep::Outcome outcome) const;
  // "Checked that it passes the onnx checker and runs on the current feeds. Not checked whether it gives…".
  std::string summary() const;
};

struct ProofRequest {
  ModelPtr original;
  ModelPtr edited;
  FeedPlan plan;
  ProviderConfig config;
  bool editedByHand = false;  // Outputs may then differ on purpose.
  NamedData expected;         // The outputs of the user's own program for the current feeds, if they are at hand.
  Samples samples;            // Further feeds, on all of which it must run.
};

// Checks that an edited model is fit to export: the onnx checker, a run, and the original's outputs where it worked.
Result<Proof> prove(Worker& worker, const ProofRequest& request, const Progress& progress = {});

}  // namespace onnxscope
