#pragma once

#include "app/services/diagnosed_run.h"
#include "app/services/proof.h"

namespace onnxscope {

struct AppliedFix {
  std::string code;  // Of the diagnostic.
  std::string title;
  Fix::Confidence confidence = Fix::Confidence::Guess;
};

struct FixOutcome {
  Diagnostics found;  // In the original.
  std::vector<AppliedFix> applied;
  ModelPtr model;
  Diagnostics remaining;       // In `model`.
  std::optional<Proof> proof;  // Only when no error remains.

  // Only then may the model be written.
  bool isProven() const { return proof && proof->holds(); }
};

// Applies the repairs of errors and warnings one by one, diagnosing again after each, and proves the result.
// Guesses are applied only if `guess` is set.
Result<FixOutcome> fixModel(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config, bool guess,
                            const Progress& progress = {});

}  // namespace onnxscope
