#pragma once

#include <string>
#include <string_view>

namespace onnxscope {

// `from` must not be empty.
inline void replaceAll(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  size_t start = 0;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, start)) {
    result.append(text, start, at - start).append(to);
    start = at + from.size();
  }
  text = result.append(text, start);
}

}  // namespace onnxscope
