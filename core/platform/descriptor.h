#pragma once

#include <utility>

namespace onnxscope {

// An open file, pipe or socket, closed on destruction.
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

}  // namespace onnxscope
