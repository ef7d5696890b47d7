#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

namespace onnxscope {

namespace {

// Of the UTF-8 sequence that the text starts with; 0 if its first byte begins none.
size_t sequenceLength(std::string_view text) {
  const size_t length = std::countl_one(static_cast<unsigned char>(text.front()));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  return std::ranges::all_of(text.substr(1, length - 1), [](char byte) { return (byte & 0xc0) == 0x80; }) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const size_t length = sequenceLength(text);
    const std::string_view character = text.substr(0, std::max<size_t>(length, 1));
    const auto last = static_cast<unsigned char>(character.back());
    // Terminals also obey the C1 controls, U+0080 to U+009F, and some take a stray byte for one.
    const bool isC1 = character.starts_with('\xc2') && last < 0xa0;
    if (length == 0 || last < 0x20 || last == 0x7f || isC1) {
      result += fmt::format("\\x{:02x}", last);
    } else {
      result += character;
    }
    text.remove_prefix(character.size());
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
