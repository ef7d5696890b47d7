#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace onnxscope::format {

// A map from names, whose bytes it does not own. It is flat, because the cache misses of std::unordered_map took a
// quarter of the time that a large model needs to load. Entries are numbered in the order in which they were added.
template <class T>
class NameTable {
 public:
  const T* find(std::string_view name) const {
    const int32_t entry = slots_.empty() ? -1 : slots_[slotFor(name, hashOf(name))].entry;
    return entry < 0 ? nullptr : &entries_[entry].second;
  }

  // The number of the name's entry, which keeps its value if it was there already.
  int32_t add(std::string_view name, T value) {
    if (2 * entries_.size() >= slots_.size()) grow();
    const uint32_t hash = hashOf(name);
    Slot& slot = slots_[slotFor(name, hash)];
    if (slot.entry < 0) {
      slot = {hash, static_cast<int32_t>(entries_.size())};
      entries_.emplace_back(name, std::move(value));
    }
    return slot.entry;
  }

  T& operator[](int32_t entry) { return entries_[entry].second; }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t entry = -1;
  };

  static uint32_t hashOf(std::string_view name) { return static_cast<uint32_t>(std::hash<std::string_view>()(name)); }

  // The name's slot, or the free one where it belongs.
  size_t slotFor(std::string_view name, uint32_t hash) const {
    for (size_t at = hash;; ++at) {
      at &= slots_.size() - 1;
      if (slots_[at].entry < 0 || (slots_[at].hash == hash && entries_[slots_[at].entry].first == name)) return at;
    }
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::max<size_t>(16, 2 * slots_.size()))))
      if (slot.entry >= 0) slots_[slotFor(entries_[slot.entry].first, slot.hash)] = slot;
  }

  std::vector<Slot> slots_;  // A power of two of them, at most half of them taken.
  std::vector<std::pair<std::string_view, T>> entries_;
};

}  // namespace onnxscope::format
