#pragma once

#include "app/cli/options.h"
#include "core/base/guarded.h"

namespace onnxscope {

// The process's exit status. A command that throws an Error ends as NotDone.
enum class Verdict { Clean = 0, FoundError = 1, NotDone = 2 };

Verdict shapesCommand(const Options& options);
Verdict costCommand(const Options& options);
Verdict checkCommand(const Options& options);
Verdict runCommand(const Options& options);
Verdict decodeCommand(const Options& options);
Verdict fixCommand(const Options& options);
Verdict fixAgainstCommand(const Options& options);
Verdict simplifyCommand(const Options& options);
Verdict convertCommand(const Options& options);
Verdict editCommand(const Options& options);
Verdict renderCommand(const Options& options);
Verdict compareCommand(const Options& options);
Verdict diffCommand(const Options& options);
Verdict reduceCommand(const Options& options);
Verdict providersCommand(const Options& options);

}  // namespace onnxscope
