#pragma once

#include <cstdint>
#include <string_view>

namespace onnxscope {

// A checksum (FNV-1a) that is the same in every release, so it may be stored. It tells accidents, not forgeries.
class Digest {
 public:
  // Bytes may come in pieces of any size.
  Digest& addBytes(std::string_view bytes) {
    for (const char byte : bytes) value_ = (value_ ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
    return *this;
  }
  Digest& add(uint64_t number) { return addBytes({reinterpret_cast<const char*>(&number), sizeof number}); }
  Digest& add(std::string_view text) { return add(text.size()).addBytes(text); }

  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace onnxscope
