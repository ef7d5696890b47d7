#pragma once

#include "core/diagnose/analysis.h"
#include "providers/worker/worker.h"

namespace onnxscope {

// What holding a run's outputs against those of a run with optimisation off has shown.
struct OptimizerCheck {
  enum class Outcome {
    Agrees,
    Rounding,  // They differ, but only because the model magnifies rounding.
    Fault,     // A diagnostic says where.
    Unknown,
  };

  Outcome outcome = Outcome::Unknown;
  std::string summary;
};

struct DiagnosedRun {
  AnalysisPtr analysis;
  ProviderConfig config;
  Feeds feeds;
  RunResult result;
  // The analysis's, merged with what the run showed. The error that explains a failure comes first.
  Diagnostics diagnostics;
  std::optional<OptimizerCheck> optimizerCheck;  // See checkOptimizer().

  // The names of the nodes that the provider had another runtime compute.
  std::vector<std::string> borrowedNodes() const;
};

using DiagnosedRunPtr = std::shared_ptr<const DiagnosedRun>;

// Runs the whole model, even if the analysis found errors, and steps through it where that explains the outcome.
// A target that cannot run models builds it.
Result<DiagnosedRunPtr> runAndDiagnose(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                       const RunOptions& options = {}, const Progress& progress = {});

// The same node by node, to the end or until a node has run, whose outputs are then the result's.
Result<DiagnosedRunPtr> stepAndDiagnose(Worker& worker, const AnalysisPtr& analysis, const ProviderConfig& config,
                                        NodeId until = {}, const Progress& progress = {});

}  // namespace onnxscope
