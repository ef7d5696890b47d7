#pragma once

#include <functional>

#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "app/services/reports/json.h"

namespace onnxscope {

// The one object that --json writes.
inline void printJson(const Json& report) { terminal::print(jsonText(report, 2)); }

// Prints a command's result as JSON or as text, and with --report also saves the JSON. Throws its Error.
void reportResult(const Options& options, const std::function<Json()>& json, const std::function<void()>& printText);

// Adds the keys that each command has which writes a model only if its checks pass.
Json withWritingOutcome(Json json, const Options& options, const std::string& summary, bool wasWritten);

}  // namespace onnxscope
