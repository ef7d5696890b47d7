#include "core/platform/environment.h"

#include <unistd.h>

#include <cstdlib>

namespace onnxscope {

bool isTerminal(StandardStream stream) {
  return isatty(stream == StandardStream::Output ? STDOUT_FILENO : STDERR_FILENO) != 0;
}

std::filesystem::path programFolder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

void setEnvironmentVariable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void unsetEnvironmentVariable(const char* name) { unsetenv(name); }

}  // namespace onnxscope
