#include "core/platform/channel.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <stdexcept>

#include "core/platform/io.h"

namespace onnxscope {
namespace {

constexpr int64_t alignment = 64;

// What precedes a packet's bytes. The shared memory's descriptor travels with it.
struct Header {
  int64_t sizes[2] = {};  // Of the bytes and of the shared memory.
  iovec content{sizes, sizeof sizes};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &content, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

}  // namespace

int64_t SharedMemory::append(std::span<const std::byte> bytes) {
  if (size_ == 0) file_ = memoryFile("Creating shared memory");
  const int64_t offset = (size_ + alignment - 1) / alignment * alignment;
  const auto write = [&](size_t done) {
    return pwrite(file_.number(), &bytes[done], bytes.size() - done, offset + done);
  };
  if (!transferAll(bytes.size(), write)) throwErrno("Filling shared memory");
  size_ = offset + std::ssize(bytes);
  return offset;
}

std::shared_ptr<std::byte> SharedMemory::at(int64_t offset, int64_t size) const {
  if (offset < 0 || size < 0 || size > size_ - offset) throw std::runtime_error("The worker sent a damaged message.");
  return {mapping_, mapping_.get() + offset};
}

bool Channel::send(const Packet& packet) {
  Header header;
  header.sizes[0] = std::ssize(packet.bytes);
  header.sizes[1] = packet.memory.size_;
  if (packet.memory.size_ > 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&header.message);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int file = packet.memory.file_.number();
    std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  } else {
    header.message.msg_controllen = 0;
  }
  if (TEMP_FAILURE_RETRY(sendmsg(descriptor(), &header.message, MSG_NOSIGNAL)) != sizeof header.sizes) return false;
  return sendAll(socket_, packet.bytes);
}

std::optional<Packet> Channel::receive() {
  Header header;
  const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(descriptor(), &header.message, MSG_WAITALL | MSG_CMSG_CLOEXEC));
  if (count != sizeof header.sizes) return {};
  Packet packet;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header.message)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    const Descriptor file(number, "Receiving shared memory");
    const int64_t size = header.sizes[1];
    void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
    if (address == MAP_FAILED) throwErrno("Mapping shared memory");
    packet.memory.size_ = size;
    packet.memory.mapping_ = {static_cast<std::byte*>(address), [size](std::byte* start) { munmap(start, size); }};
  }
  std::string& bytes = packet.bytes;
  bytes.resize(header.sizes[0]);
  if (!transferAll(bytes.size(), [&](size_t done) { return read(descriptor(), &bytes[done], bytes.size() - done); })) {
    return {};
  }
  return packet;
}

}  // namespace onnxscope
