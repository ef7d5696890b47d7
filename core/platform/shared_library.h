#pragma once

#include <string>

#include "core/base/result.h"

namespace onnxscope {

// A runtime's library. It stays loaded until the process ends.
class SharedLibrary {
 public:
  // A path, or a bare name that is looked for in the program's run path.
  static Result<SharedLibrary> open(const std::string& name);

  // Null if there is none.
  void* symbol(const char* name) const;
  std::string path() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace onnxscope
