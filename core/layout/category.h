#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace onnxscope::layout {

// What an operator does, broadly. Each has a colour.
enum class Category : uint8_t {
  Layer,
  Activation,
  Normalization,
  Reduction,
  Arithmetic,
  Indexing,
  Layout,
  Control,
  Other,
};
inline constexpr int categoryCount = static_cast<int>(Category::Other) + 1;

// By name alone, so that a vendor's Gelu looks like the standard's.
Category categoryOf(std::string_view opType);

bool isOneOf(std::string_view opType, std::initializer_list<std::string_view> opTypes);

}  // namespace onnxscope::layout
