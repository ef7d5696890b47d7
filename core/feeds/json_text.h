#pragma once

#include <nlohmann/json.hpp>

#include "core/base/result.h"

namespace onnxscope {

// JSON as people and Python write it: comments are skipped, and a bare NaN or Infinity becomes a string.
Result<nlohmann::json> parseJson(std::string_view text);

}  // namespace onnxscope
