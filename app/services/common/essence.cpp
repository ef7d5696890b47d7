#include "app/services/common/essence.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "providers/api/exhaustion.h"

namespace onnxscope {
namespace {

struct MessageParts {
  std::string_view statement;
  std::string_view lastWords;  // What a process printed before it crashed.
};

MessageParts partsOfMessage(std::string_view message) {
  const size_t start = message.find(lastWordsLead);
  if (start == std::string_view::npos) return {message, {}};
  return {message.substr(0, start), message.substr(start + lastWordsLead.size())};
}

std::string withoutLines(std::string_view text, std::initializer_list<std::string_view> beginnings) {
  std::istringstream lines{std::string(text)};
  std::string kept;
  for (std::string line; std::getline(lines, line);)
    if (std::ranges::none_of(beginnings, [&](std::string_view start) { return line.starts_with(start); })) kept += line;
  return kept;
}

}  // namespace

std::string essenceOf(std::string_view message) {
  constexpr std::string_view afterPath = " failed:";
  const size_t pathEnd = message.starts_with("Load model from") ? message.find(afterPath) : std::string_view::npos;
  if (pathEnd != std::string_view::npos) message.remove_prefix(pathEnd + afterPath.size());

  const MessageParts parts = partsOfMessage(message);
  // OpenVINO has these lines differ between a model in a file and one in memory.
  const std::string kept = withoutLines(parts.statement, {"Exception from ", "To facilitate the conversion"}) +
                           withoutLines(parts.lastWords, {"Warning: "});

  std::string essence;
  for (const char c : kept)
    if (!essence.ends_with('_') || c < '0' || c > '9') essence += c;
  return essence;
}

std::string essenceOfRefusal(std::string_view message) {
  const auto isLetterOrStop = [](unsigned char c) { return std::isalpha(c) || c == ',' || c == ':'; };
  std::istringstream words{std::string(partsOfMessage(message).statement)};
  std::string essence;
  for (std::string word; words >> word;)
    if (std::ranges::all_of(word, isLetterOrStop)) essence += word + ' ';
  return essence;
}

}  // namespace onnxscope
