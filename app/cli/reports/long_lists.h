#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "app/cli/terminal.h"

// Of a long list, the text shows only the start.
namespace onnxscope {

template <class Item>
std::span<const Item> firstOf(const std::vector<Item>& items, size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

// Says how many of `count` items firstOf() left out.
inline void printOmitted(size_t count, size_t most) {
  if (count <= most) return;
  terminal::print(
      terminal::styled(fmt::format("  and {} more; --json lists them", count - most), terminal::Style::Muted));
}

}  // namespace onnxscope
