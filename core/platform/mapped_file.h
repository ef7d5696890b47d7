#pragma once

#include <memory>
#include <string>

#include "core/base/result.h"

namespace onnxscope {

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
