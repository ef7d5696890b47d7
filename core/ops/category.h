#pragma once

#include <cstdint>

namespace onnxscope::ops {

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

}  // namespace onnxscope::ops
