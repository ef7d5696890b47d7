#pragma once

#include <string>

namespace onnxscope {

// Changes only the letters of ASCII, in any locale.
inline std::string lowerCase(std::string text) {
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return text;
}

}  // namespace onnxscope
