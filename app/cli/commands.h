#pragma once

#include "app/cli/options.h"

namespace onnxscope {

// The process's exit status is 0 or 1, or 2 when the command returns an Error.
enum class Verdict { Clean = 0, FoundError = 1 };

Result<Verdict> shapesCommand(const Options& options);
Result<Verdict> checkCommand(const Options& options);
Result<Verdict> runCommand(const Options& options);
Result<Verdict> fixCommand(const Options& options);
Result<Verdict> editCommand(const Options& options);
Result<Verdict> renderCommand(const Options& options);
Result<Verdict> compareCommand(const Options& options);
Result<Verdict> reduceCommand(const Options& options);
Result<Verdict> providersCommand(const Options& options);

}  // namespace onnxscope
