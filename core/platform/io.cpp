#include "core/platform/io.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <system_error>

namespace onnxscope {

void throwErrno(const char* purpose) { throw std::system_error(errno, std::generic_category(), purpose); }

std::pair<Descriptor, Descriptor> socketPair(const char* purpose) {
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  return {Descriptor(ends[0], purpose), Descriptor(ends[1], purpose)};
}

bool sendAll(const Descriptor& socket, std::string_view bytes) {
  return transferAll(bytes.size(), [&](size_t done) {
    return send(socket.number(), &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
  });
}

Descriptor memoryFile(const char* purpose, std::string_view bytes) {
  Descriptor file(memfd_create("onnxscope", MFD_CLOEXEC), purpose);
  const auto write = [&](size_t done) { return pwrite(file.number(), &bytes[done], bytes.size() - done, done); };
  if (!transferAll(bytes.size(), write)) throwErrno(purpose);
  return file;
}

std::string readMemoryFile(const Descriptor& file, size_t mostBytes) {
  std::string bytes(std::min<size_t>(lseek(file.number(), 0, SEEK_END), mostBytes), '\0');
  const auto read = [&](size_t done) { return pread(file.number(), &bytes[done], bytes.size() - done, done); };
  if (!transferAll(bytes.size(), read)) throwErrno("Reading what another process wrote");
  return bytes;
}

}  // namespace onnxscope
