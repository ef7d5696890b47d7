#include "core/platform/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace onnxscope {

Result<MappedFile> MappedFile::open(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return fail("{}: {}", path, std::strerror(errno));
  MappedFile file;
  const size_t size = file.size_ = lseek(descriptor, 0, SEEK_END);
  void* address = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (address == MAP_FAILED) return fail("{} cannot be mapped into memory.", path);
  file.data_ = {static_cast<char*>(address), [size](char* start) { munmap(start, size); }};
  return file;
}

}  // namespace onnxscope
