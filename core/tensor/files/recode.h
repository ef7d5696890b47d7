#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onnxscope {

// The encodings have iconv's names. Nothing when the text is not valid in `from`.
std::optional<std::string> recoded(std::string_view text, const char* from, const char* to);

}  // namespace onnxscope
