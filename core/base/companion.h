#pragma once

#include <string>
#include <string_view>

namespace onnxscope {

// The path of a program that is built and installed with this one. Throws if it is missing.
std::string companionPath(std::string_view name);

}  // namespace onnxscope
