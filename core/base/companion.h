#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Starting the other programs of onnxscope. All of this throws when the system refuses.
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

// The path of a program that is built and installed with this one. Throws if it is missing.
std::string companionPath(std::string_view name);

// Gives the child `descriptors` as its 1, 2, 3 and so on, and no others. In a process group of its own, it is spared
// the terminal's Ctrl+C and can clean up when that ends its parent.
int spawn(std::vector<std::string> arguments, const std::vector<int>& descriptors);

}  // namespace onnxscope
