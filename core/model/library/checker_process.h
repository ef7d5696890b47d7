#pragma once

#include <string>
#include <vector>

#include "core/base/result.h"

// The onnx library's checker and inference trust a model to be valid, and crash on many that are
// not. So they run in onnxscope-checker (main.cpp).
namespace onnxscope::checker {

inline constexpr int refusedStatus = 3;  // The reply is then the library's message.
inline constexpr int mostSeconds = 300;

// `task` is "check", "infer" or "both". A crash or a hang is an error that names `who`.
// Throws if the program cannot be started, which says nothing about the model.
Result<std::string> run(std::string_view who, std::vector<std::string> task, std::string_view model);

}  // namespace onnxscope::checker
