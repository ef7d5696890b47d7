#pragma once

#include <string>

namespace onnxscope {

// How a process ended.
struct ExitStatus {
  enum class Kind { Exited, Killed, TimedOut, Crashed };

  Kind kind = Kind::Exited;
  int code = 0;        // What it returned, if it exited.
  std::string signal;  // Otherwise the signal's description, such as "Segmentation fault".
};

enum class Reaping { Now, Later };

// Waits for a child to end. Until it is reaped, no other process gets its id. Throws std::system_error.
ExitStatus waitForExit(int processId, Reaping reaping);

}  // namespace onnxscope
