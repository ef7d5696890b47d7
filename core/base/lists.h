#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace onnxscope {

template <class Range, class Predicate>
auto filtered(const Range& items, Predicate isWanted) {
  std::vector<std::ranges::range_value_t<Range>> wanted;
  std::ranges::copy_if(items, std::back_inserter(wanted), isWanted);
  return wanted;
}

template <class Item>
void sortUnique(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace onnxscope
