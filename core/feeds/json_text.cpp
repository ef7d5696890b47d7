#include "core/feeds/json_text.h"

#include <algorithm>
#include <array>

#include "core/base/limits.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr std::array<std::string_view, 3> nonFinite{"NaN", "Infinity", "-Infinity"};

// Of the string, comment or non-finite number that the text starts with, or else 1.
size_t tokenLength(std::string_view text) {
  if (text.starts_with('"')) {
    size_t end = 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (text.starts_with("//")) return text.find_first_of("\r\n");
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  for (const std::string_view word : nonFinite)
    if (text.starts_with(word)) return word.size();
  return 1;
}

// Quotes NaN and Infinity, which Python's json module writes bare. Deep nesting is refused here, since the parser would
// take a hundred bytes of memory for each bracket.
Result<std::string> prepared(std::string_view text) {
  constexpr int deepest = limits::rank + limits::graphNesting + 2;
  std::string result;
  result.reserve(text.size());
  int depth = 0;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, tokenLength(text));
    text.remove_prefix(token.size());
    depth += int{token == "[" || token == "{"} - int{token == "]" || token == "}"};
    if (depth > deepest) return fail("it is nested more than {} deep, which is the limit", deepest);
    if (std::ranges::count(nonFinite, token) > 0) {
      result.append("\"").append(token).append("\"");
    } else {
      result.append(token);
    }
  }
  return result;
}

}  // namespace

Result<nlohmann::json> parseJson(std::string_view text) {
  if (text.starts_with("```")) return fail("it is inside a Markdown code fence; delete the ``` lines");
  const auto strict = prepared(text);
  if (!strict) return fail(strict.error());
  try {
    return nlohmann::json::parse(*strict, nullptr, true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    const bool afterComma = reason.find("unexpected ']'; expected '['") != std::string_view::npos ||
                            reason.find("unexpected '}'; expected string") != std::string_view::npos;
    return fail("it is not valid JSON: {}{}", printable(reason.substr(reason.find("] ") + 2, 300)),
                afterComma ? ". Delete the comma after the last item" : "");
  }
}

}  // namespace onnxscope
