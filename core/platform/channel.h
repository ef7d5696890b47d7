#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/platform/descriptor.h"

// Messages between two processes. All of this throws std::system_error when the system refuses.
namespace onnxscope {

// Memory that one process fills and the other reads where it lies.
class SharedMemory {
 public:
  // Returns the offset, which is aligned for any element type.
  int64_t append(std::span<const std::byte> bytes);
  // Of memory that was received. The pointer keeps it alive.
  std::shared_ptr<std::byte> at(int64_t offset, int64_t size) const;

 private:
  friend class Channel;

  Descriptor file_;
  int64_t size_ = 0;
  std::shared_ptr<std::byte> mapping_;
};

struct Packet {
  std::string bytes;
  SharedMemory memory;
};

// One end of a socket.
class Channel {
 public:
  explicit Channel(Descriptor socket = {}) : socket_(std::move(socket)) {}

  // False, and nothing, once the other process is gone.
  bool send(const Packet& packet);
  std::optional<Packet> receive();

  int descriptor() const { return socket_.number(); }

 private:
  Descriptor socket_;
};

}  // namespace onnxscope
