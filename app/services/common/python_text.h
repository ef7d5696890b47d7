#pragma once

#include "providers/api/config.h"

namespace onnxscope {

// "ORT_ENABLE_BASIC".
std::string_view ortLevelName(Optimization level);
// "[\"a\", \"b\"]".
std::string pythonList(const std::vector<std::string>& items);

}  // namespace onnxscope
