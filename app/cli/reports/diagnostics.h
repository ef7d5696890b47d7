#pragma once

#include "app/cli/commands/commands.h"
#include "core/diagnose/analysis.h"

namespace onnxscope {

void printDiagnostics(const Model& model, const Diagnostics& diagnostics);
// "1 error, 2 warnings", or "no problems".
std::string tallyText(const Diagnostics& diagnostics);

inline Verdict verdictOn(const Diagnostics& diagnostics) {
  return hasError(diagnostics) ? Verdict::FoundError : Verdict::Clean;
}

}  // namespace onnxscope
