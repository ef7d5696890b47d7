#pragma once

#include <cstdio>
#include <memory>
#include <span>

#include "core/base/result.h"

namespace onnxscope {

// A regular file that is not empty, open for reading.
class InputFile {
 public:
  static Result<InputFile> open(const std::string& path);

  int64_t size() const { return size_; }
  // Fills all of `bytes`, or fails.
  Result<> read(std::span<std::byte> bytes);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  int64_t size_ = 0;
};

// UTF-8, less its byte order mark. Fails past limits::textFeedBytes.
Result<std::string> readTextFile(const std::string& path);

// Puts the file's name before the error, if there is one.
template <class T>
Result<T> inFile(const std::string& path, Result<T> result) {
  if (!result) result.error().message = fmt::format("{}: {}", path, result.error().message);
  return result;
}

}  // namespace onnxscope
