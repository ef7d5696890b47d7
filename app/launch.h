#pragma once

#include "app/cli/options.h"

namespace onnxscope {

// Opens the window as the command line asks, and returns the exit status. Needs a QApplication.
int launchWindow(const Options& options);

}  // namespace onnxscope
