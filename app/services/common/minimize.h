#pragma once

#include <algorithm>
#include <vector>

namespace onnxscope {

// Given items that pass a test, finds a part of them that still does and from which no single item can be taken. It
// drops runs of neighbours, long ones first, so that n items of which k matter take about k log n tests.
template <class Item, class Test>
std::vector<Item> minimize(std::vector<Item> items, Test passes) {
  for (size_t length = std::max<size_t>(items.size() / 2, 1); !items.empty();) {
    const size_t before = items.size();
    for (size_t end = items.size(); end > 0;) {
      const size_t begin = end - std::min(end, length);
      std::vector<Item> rest = items;
      rest.erase(rest.begin() + begin, rest.begin() + end);
      if (passes(rest)) items = std::move(rest);
      end = begin;
    }
    if (length == 1 && items.size() == before) break;
    length = std::max<size_t>(std::min(length, items.size()) / 2, 1);
  }
  return items;
}

}  // namespace onnxscope
