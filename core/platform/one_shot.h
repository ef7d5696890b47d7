#pragma once

#include <string>
#include <vector>

#include "core/platform/exit_status.h"

// A helper program that gets one request, gives one reply and ends. Neither goes through the standard streams, which
// libraries print to.
namespace onnxscope::one_shot {

struct Outcome {
  ExitStatus status;
  std::string reply;
};

// Runs the program to its end. Throws if it cannot be started.
Outcome run(std::string_view program, std::vector<std::string> arguments, std::string_view request);

// The rest is for that program.

inline constexpr int requestDescriptor = 4;

// From now on it ends with its parent or after that time, and leaves no core file.
void begin(int mostSeconds);
// Ends it at once, without destructors.
[[noreturn]] void finish(std::string_view reply, int exitCode);

}  // namespace onnxscope::one_shot
