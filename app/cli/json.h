#pragma once

#include <nlohmann/json.hpp>

namespace onnxscope {

using Json = nlohmann::ordered_json;

// The one object that --json writes. Bytes that are not UTF-8 are replaced.
void printJson(const Json& report);

}  // namespace onnxscope
