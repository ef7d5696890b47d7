#pragma once

#include "app/services/diagnosed_run.h"
#include "app/services/proof.h"

namespace onnxscope {

struct FixOptions {
  bool guess = false;  // Apply every guess.
  NamedData expected;  // The user's own outputs for the feeds. The guesses that they put to the test are applied too.
  bool checksOptimizer = true;
  Samples samples;  // For the proof.
};

struct AppliedFix {
  std::string code;          // Of the diagnostic.
  Fix fix;                   // Of its edit, only the title is kept.
  bool isConfirmed = false;  // A guess, with which the model gives the expected outputs where it had an error.
};

// An error or a warning that is left.
struct Unrepaired {
  std::string code;
  Severity severity = Severity::Error;
  std::string reason;  // "no repair is known".
};

struct FixOutcome {
  Diagnostics found;  // In the original.
  std::vector<AppliedFix> applied;
  ModelPtr model;
  Diagnostics remaining;               // In `model`.
  std::vector<Unrepaired> unrepaired;  // Each code and reason once, errors first.
  std::optional<Proof> proof;          // Only when no error remains.

  // No error remains, and no step of the proof failed.
  bool mayBeWritten() const { return proof && proof->holds(); }
};

// Applies the repairs of errors and warnings one by one, diagnosing again after each, and proves the result.
Result<FixOutcome> fixModel(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                            const FixOptions& options = {}, const Progress& progress = {});

}  // namespace onnxscope
