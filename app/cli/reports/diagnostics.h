#pragma once

#include "app/cli/commands/commands.h"
#include "core/diagnose/analysis.h"

namespace onnxscope {

void printDiagnostics(const Model& model, const Diagnostics& diagnostics);
// "1 error, 2 warnings", or "no problems".
std::string tallyText(const Diagnostics& diagnostics);

// With `strict`, a warning counts as an error does.
Verdict verdictOn(const Diagnostics& diagnostics, bool strict = false);

}  // namespace onnxscope
