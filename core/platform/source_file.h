#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/base/result.h"

namespace onnxscope {

// A file that weights are read from, as it was when it was opened. Thread-safe.
class SourceFile {
 public:
  // One that is not held open is opened for each read: a model can have more data files than a process has descriptors.
  static Result<std::shared_ptr<const SourceFile>> open(const std::string& path, bool holdOpen = true);
  SourceFile() = default;
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile();

  const std::string& path() const { return path_; }
  int64_t size() const { return stamp_.size; }
  // In nanoseconds.
  uint64_t modifiedAt() const { return stamp_.modifiedSeconds * uint64_t{1'000'000'000} + stamp_.modifiedNanoseconds; }

  // Gives the old content or fails. A held file that was replaced or deleted still has its old content.
  Result<> read(int64_t offset, int64_t length, void* into) const;
  Result<> checkReadable() const;
  // Fails unless the path still leads to the old content.
  Result<> checkUnchanged() const;

 private:
  struct Stamp {
    uint64_t device = 0;
    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modifiedSeconds = 0;
    int64_t modifiedNanoseconds = 0;

    bool operator==(const Stamp&) const = default;
  };

  // Of the open file, or of what the path leads to when the descriptor is negative.
  Stamp currentStamp(int descriptor) const;
  Result<> check(int descriptor) const;

  std::string path_;
  int descriptor_ = -1;
  Stamp stamp_;
};

}  // namespace onnxscope
