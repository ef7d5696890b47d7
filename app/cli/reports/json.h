#pragma once

#include "app/cli/terminal.h"
#include "app/services/reports/json.h"

namespace onnxscope {

// The one object that --json writes.
inline void printJson(const Json& report) { terminal::print(jsonText(report, 2)); }

}  // namespace onnxscope
