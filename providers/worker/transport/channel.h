#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

// This file and process.h are all that the worker needs of the operating system. They throw std::system_error.
namespace onnxscope {

class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of a system call, and throws if that failed.
  Descriptor(int number, const char* purpose);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_ = -1;
};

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
