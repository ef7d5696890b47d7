#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace onnxscope {

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // Terminals also obey the C1 controls, U+0080 to U+009F.
    const bool isC1 = byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    if (byte < 0x20 || byte == 0x7f || isC1) {
      result += fmt::format("\\x{:02x}", isC1 ? static_cast<unsigned char>(text[++i]) : byte);
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string pythonQuoted(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return '"' + printable(escaped) + '"';
}

std::string shellQuoted(std::string_view text) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_-+=:,./").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, isPlain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string listed(const std::vector<std::string>& parts, std::string_view conjunction, size_t most) {
  if (parts.size() < 2) return joined(parts);
  const size_t head = parts.size() > most ? most - 1 : parts.size() - 1;
  const std::string last = parts.size() > most ? fmt::format("{} more", parts.size() - head) : parts.back();
  return fmt::format("{} {} {}", fmt::join(parts.begin(), parts.begin() + head, ", "), conjunction, last);
}

std::string counted(int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return fmt::format("{} {}", fmt::group_digits(count), plural.empty() ? fmt::format("{}s", singular) : plural);
}

std::string byteSizeText(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.1f} {}", size, units.at(unit));
}

}  // namespace onnxscope
