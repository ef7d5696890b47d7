#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace onnxscope {

// Nothing unless the whole text is a number that T can hold. It takes no "+" and no spaces, in any locale.
template <class T>
std::optional<T> numberFrom(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace onnxscope
