#pragma once

#include <memory>
#include <string>

#include "core/base/result.h"

// What providers need of the operating system.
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

// A file's bytes, for a runtime to read once.
class MappedFile {
 public:
  static Result<MappedFile> open(const std::string& path);

  char* data() const { return data_.get(); }
  size_t size() const { return size_; }

 private:
  std::shared_ptr<char> data_;
  size_t size_ = 0;
};

}  // namespace onnxscope
