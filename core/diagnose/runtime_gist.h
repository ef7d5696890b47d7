#pragma once

#include <string>
#include <string_view>

namespace onnxscope {

// What a runtime's message says, on one line, without the source file, the C++ signature and the failed assertion that
// come before it. "…" marks each cut.
std::string runtimeGist(std::string_view message);

}  // namespace onnxscope
