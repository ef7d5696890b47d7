#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

// Escapes control characters, so that text from a model cannot drive a terminal or break a line.
std::string printable(std::string_view text);
// A Python string literal.
std::string pythonQuoted(std::string_view text);
// One word of a shell command, in quotes if it needs them.
std::string shellQuoted(std::string_view text);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
// "a", "a and b", "a, b and c"; past `most` items, "a, b and 7 more".
std::string listed(const std::vector<std::string>& parts, std::string_view conjunction = "and", size_t most = 6);
// "1 node", "8,031 nodes".
std::string counted(int64_t count, std::string_view singular, std::string_view plural = {});
// "512 B", "1.5 MiB".
std::string byteSizeText(int64_t bytes);

}  // namespace onnxscope
