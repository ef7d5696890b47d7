#pragma once

#include <optional>
#include <string>

#include "core/platform/descriptor.h"
#include "core/platform/exit_status.h"

namespace onnxscope {

// A script in the user's Python that answers one request after another on descriptor 3. Each message comes after its
// length, in eight bytes. All of this throws when the system refuses.
class PythonProcess {
 public:
  PythonProcess(const std::string& python, std::string_view script);
  PythonProcess(const PythonProcess&) = delete;
  ~PythonProcess();

  // Nothing if the process has ended, or was ended for taking longer. It then serves no further request.
  std::optional<std::string> ask(std::string_view request, int mostSeconds);
  const std::optional<ExitStatus>& ending() const { return ending_; }
  // What it has printed since the last request began.
  std::string output() const;

 private:
  bool receive(char* bytes, size_t count, int mostSeconds);
  void end();

  int id_ = 0;
  Descriptor socket_;
  Descriptor printed_;
  std::optional<ExitStatus> ending_;
};

}  // namespace onnxscope
