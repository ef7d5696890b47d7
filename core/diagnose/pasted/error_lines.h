#pragma once

#include <string>
#include <string_view>

namespace onnxscope::pasted {

// People paste whole logs, whose warnings, stack frames and times hold names and numbers that are not the error's. This
// leaves those out. A log of nothing but warnings stays whole.
std::string errorLines(std::string_view log);

}  // namespace onnxscope::pasted
