#include "core/tensor/files/input_file.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/base/limits.h"
#include "core/base/text.h"

namespace onnxscope {

Result<InputFile> InputFile::open(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return fail("{}", error.message());
  if (!fs::is_regular_file(status))
    return fail("it is {}", fs::is_directory(status) ? "a folder" : "not a regular file");
  const uintmax_t size = fs::file_size(path, error);
  if (error) return fail("{}", error.message());
  if (size == 0) return fail("the file is empty");
  InputFile file;
  file.file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!file.file_) return fail("{}", std::strerror(errno));
  file.size_ = static_cast<int64_t>(size);
  return file;
}

Result<> InputFile::read(std::span<std::byte> bytes) {
  if (bytes.empty() || std::fread(bytes.data(), bytes.size(), 1, file_.get()) == 1) return {};
  return fail("{}", std::ferror(file_.get()) ? std::strerror(errno) : "the file is cut short");
}

Result<std::string> readTextFile(const std::string& path) {
  auto file = InputFile::open(path);
  if (!file) return fail(file.error());
  if (file->size() > limits::textFeedBytes) {
    return fail("it is larger than the limit of {} for a text file; save it as npy",
                byteSizeText(limits::textFeedBytes));
  }
  std::string text(file->size(), '\0');
  if (const auto read = file->read(std::as_writable_bytes(std::span(text))); !read) return fail(read.error());
  if (text.find('\0') != std::string::npos) return fail("it is not UTF-8 text; save it again with the UTF-8 encoding");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

}  // namespace onnxscope
