#pragma once

#include <string>
#include <string_view>

#include "core/base/result.h"

namespace onnxscope {

// Writes a temporary file beside the target and renames it on commit, so that a failure damages nothing.
class AtomicFile {
 public:
  // A file that it replaces passes on its permissions.
  static Result<AtomicFile> create(const std::string& path);
  AtomicFile(AtomicFile&& other) noexcept;
  AtomicFile& operator=(AtomicFile&&) = delete;
  // Discards what was written unless it was committed.
  ~AtomicFile();

  void copyPermissionsOf(const AtomicFile& other);
  Result<> write(std::string_view bytes);
  Result<> commit();

 private:
  AtomicFile(std::string path, std::string temporaryPath, int descriptor);

  std::string path_;
  std::string temporaryPath_;
  int descriptor_ = -1;
};

Result<> writeFile(const std::string& path, std::string_view bytes);

}  // namespace onnxscope
