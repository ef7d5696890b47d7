#include "core/platform/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

tl::unexpected<Error> cannotWrite(const std::string& path) {
  return fail("cannot write {}: {}", path, errno == ENOENT ? "its folder does not exist" : std::strerror(errno));
}

std::string folderOf(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string temporaryBeside(const std::string& path) {
  static std::atomic<int> count;
  std::string name;
  do name = fmt::format("{}/.onnxscope-{}-{}.tmp", folderOf(path), ::getpid(), ++count);
  while (::access(name.c_str(), F_OK) == 0);
  return name;
}

// So that a rename is on the disk before whatever follows it, such as deleting the replaced model's data.
void syncFolderOf(const std::string& path) {
  const int folder = ::open(folderOf(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

// The group's rights are not handed to another group.
void setPermissions(int descriptor, const struct stat& like) {
  const bool hasItsGroup = ::fchown(descriptor, static_cast<uid_t>(-1), like.st_gid) == 0;
  const mode_t others = like.st_mode & 0007;
  ::fchmod(descriptor, hasItsGroup ? like.st_mode & 0777 : (like.st_mode & 0700) | others << 3 | others);
}

}  // namespace

AtomicFile::AtomicFile(std::string path, std::string temporaryPath, int descriptor)
    : path_(std::move(path)), temporaryPath_(std::move(temporaryPath)), descriptor_(descriptor) {}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporaryPath_(std::exchange(other.temporaryPath_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporaryPath_.empty()) ::unlink(temporaryPath_.c_str());
}

// A link is replaced, not written through: it may lead into a cache that other models share.
Result<AtomicFile> AtomicFile::create(const std::string& path) {
  struct stat existing{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode))
    return fail("cannot write {}: it is {}", path, S_ISDIR(existing.st_mode) ? "a folder" : "a pipe or a device");
  if (exists && ::access(path.c_str(), W_OK) != 0) return cannotWrite(path);

  // A file with no name leaves nothing behind when the program is killed. Not every file system has them.
  std::string temporary;
  int descriptor = ::open(folderOf(path).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    temporary = temporaryBeside(path);
    descriptor = ::open(temporary.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (descriptor < 0) return cannotWrite(path);
  if (exists) setPermissions(descriptor, existing);
  return AtomicFile(path, std::move(temporary), descriptor);
}

void AtomicFile::copyPermissionsOf(const AtomicFile& other) {
  struct stat status{};
  if (::fstat(other.descriptor_, &status) == 0) setPermissions(descriptor_, status);
}

Result<> AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return cannotWrite(path_);
    if (written > 0) bytes.remove_prefix(written);
  }
  return {};
}

Result<> AtomicFile::commit() {
  if (::fsync(descriptor_) != 0) return cannotWrite(path_);
  if (temporaryPath_.empty()) {
    const std::string name = temporaryBeside(path_);
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) return cannotWrite(path_);
    temporaryPath_ = name;
  }
  if (::rename(temporaryPath_.c_str(), path_.c_str()) != 0) return cannotWrite(path_);
  temporaryPath_.clear();
  syncFolderOf(path_);
  return {};
}

Result<> writeFile(const std::string& path, std::string_view bytes) {
  Result<AtomicFile> file = AtomicFile::create(path);
  if (!file) return fail(file.error());
  return file->write(bytes).and_then([&] { return file->commit(); });
}

}  // namespace onnxscope
