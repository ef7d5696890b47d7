#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace onnxscope::diff {

using Hash = uint64_t;

// The order of the parts counts. Add the results up to hash a set.
template <class... Parts>
Hash mixed(Hash hash, Parts... parts) {
  const auto mix = [&hash](Hash part) {
    hash = (hash ^ (hash >> 31)) * 0xbf58476d1ce4e5b9 + part + 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 29)) * 0x94d049bb133111eb;
    hash ^= hash >> 32;
  };
  (mix(static_cast<Hash>(parts)), ...);
  return hash;
}

inline Hash hashOf(std::string_view text) { return std::hash<std::string_view>()(text); }

template <class T>
Hash hashOfBytes(std::span<const T> items) {
  return hashOf({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
}

}  // namespace onnxscope::diff
