#pragma once

#include "app/cli/options.h"

namespace onnxscope {

// In place of options: the exit status, after printing the help, the version or what is wrong with the arguments.
tl::expected<Options, int> parseArguments(int argc, char** argv);

}  // namespace onnxscope
