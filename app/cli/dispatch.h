#pragma once

#include "app/cli/options.h"

namespace onnxscope {

// Runs the subcommand and returns the exit status.
int dispatchCommand(const Options& options);

}  // namespace onnxscope
