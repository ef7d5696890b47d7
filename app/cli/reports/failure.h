#pragma once

#include "app/cli/options.h"

namespace onnxscope {

// Says why the job could not be done, with --json on standard output too.
void reportFailure(const Options& options, std::string_view message);

}  // namespace onnxscope
