#include "core/tensor/files/recode.h"

#include <iconv.h>

#include <cstdint>

namespace onnxscope {

std::optional<std::string> recoded(std::string_view text, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string result(4 * text.size(), '\0');
  char* in = const_cast<char*>(text.data());
  char* out = result.data();
  size_t inLeft = text.size();
  size_t outLeft = result.size();
  iconv(converter, &in, &inLeft, &out, &outLeft);
  iconv_close(converter);
  result.resize(result.size() - outLeft);
  return inLeft == 0 ? std::optional(result) : std::nullopt;
}

}  // namespace onnxscope
