#pragma once

#include <string>

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/platform/spawn.h"

// The user's Python, which has the packages that onnxscope does not bring.
namespace onnxscope {

// From --python, or from the window's settings. Empty for no choice. Thread-safe.
void choosePython(std::string path);
std::string chosenPython();
// The chosen one, else ONNXSCOPE_PYTHON. Empty if neither names one.
std::string namedPython();
// The named one, else python3 on PATH. The path is absolute.
Result<std::string> userPython();

// Keeps Python offline, and away from any module in the working folder or in `modelFolder`.
SpawnOptions isolatedPython(const std::string& modelFolder);

// Runs a script in that way. It reads the request from descriptor 4 and writes the reply to descriptor 3. If it fails,
// the error is the last line that it printed.
Result<std::string> runPython(std::string_view script, std::string_view request, const std::string& modelFolder,
                              int mostSeconds, const Progress& progress = {});

}  // namespace onnxscope
