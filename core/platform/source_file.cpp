#include "core/platform/source_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace onnxscope {
namespace {

// Opening a named pipe would otherwise wait for a writer.
int openToRead(const std::string& path) { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

// The number of an error, or 0.
int readAll(int descriptor, int64_t offset, int64_t length, char* into) {
  while (length > 0) {
    const ssize_t got = ::pread(descriptor, into, length, offset);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return got < 0 ? errno : EIO;
    into += got;
    offset += got;
    length -= got;
  }
  return 0;
}

}  // namespace

Result<std::shared_ptr<const SourceFile>> SourceFile::open(const std::string& path, bool holdOpen) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return fail("{} does not exist", path);
    return fail("cannot open {}: {}", path, std::strerror(errno));
  }
  if (S_ISDIR(status.st_mode)) return fail("{} is a folder, not a file", path);
  if (!S_ISREG(status.st_mode)) return fail("{} is a pipe or a device, not a file", path);

  auto file = std::make_shared<SourceFile>();
  file->path_ = path;
  file->descriptor_ = openToRead(path);
  if (file->descriptor_ < 0) return fail("cannot open {}: {}", path, std::strerror(errno));
  file->stamp_ = file->currentStamp(file->descriptor_);
  if (!holdOpen) ::close(std::exchange(file->descriptor_, -1));
  return file;
}

SourceFile::~SourceFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

SourceFile::Stamp SourceFile::currentStamp(int descriptor) const {
  struct stat status{};
  if ((descriptor >= 0 ? ::fstat(descriptor, &status) : ::stat(path_.c_str(), &status)) != 0) return {};
  return {status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

Result<> SourceFile::check(int descriptor) const {
  const Stamp now = currentStamp(descriptor);
  if (now == stamp_) return {};
  if (now == Stamp{}) return fail("{} was moved or deleted after the model was opened", path_);
  return fail("{} has changed on disk since it was opened; reload the model", path_);
}

Result<> SourceFile::checkReadable() const { return check(descriptor_); }

Result<> SourceFile::checkUnchanged() const { return check(-1); }

Result<> SourceFile::read(int64_t offset, int64_t length, void* into) const {
  const int descriptor = descriptor_ >= 0 ? descriptor_ : openToRead(path_);
  const int error = descriptor < 0 ? errno : readAll(descriptor, offset, length, static_cast<char*>(into));
  // Checking afterwards also catches a change during the read.
  Result<> unchanged = check(descriptor);
  if (descriptor != descriptor_) ::close(descriptor);
  if (unchanged && error != 0) return fail("cannot read {}: {}", path_, std::strerror(error));
  return unchanged;
}

}  // namespace onnxscope
