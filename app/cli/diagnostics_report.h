#pragma once

#include "app/cli/commands.h"
#include "app/cli/json.h"
#include "core/diagnose/analysis.h"

// What check, run and fix share.
namespace onnxscope {

class Worker;

// Opens the model, reads the feeds, asks the provider for its traits, and explains --error if it is given.
Result<AnalysisPtr> analysisOf(const Options& options, Worker& worker);

void printDiagnostics(const Model& model, const Diagnostics& diagnostics);
// "1 error, 2 warnings", or "no problems".
std::string tallyText(const Diagnostics& diagnostics);
Json diagnosticsJson(const Model& model, const Diagnostics& diagnostics);

inline Verdict verdictOn(const Diagnostics& diagnostics) {
  return hasError(diagnostics) ? Verdict::FoundError : Verdict::Clean;
}

}  // namespace onnxscope
