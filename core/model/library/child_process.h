#pragma once

#include <functional>
#include <string>

#include "core/base/result.h"

namespace onnxscope {

// Does the work in a forked copy of this process, so that a crash or a hang is only an error, which names `who`. What
// it throws is an error too, and what it prints is dropped. It must take no lock that another thread may hold.
Result<std::string> inChildProcess(std::string_view who, const std::function<std::string()>& work);

}  // namespace onnxscope
