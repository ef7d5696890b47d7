#include "core/diagnose/quotes.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace onnxscope {
namespace {

constexpr size_t mostQuotes = 12;

template <class T>
std::vector<T> lastFew(std::vector<T> all) {
  if (all.size() > mostQuotes) all.erase(all.begin(), all.end() - mostQuotes);
  return all;
}

// "1,32,64", "1, -1, 64" or "1x32x64".
std::optional<Dims> listedSizes(std::string_view text) {
  Dims dims;
  while (!text.empty()) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), dims.emplace_back());
    if (error != std::errc()) return {};
    text.remove_prefix(end - text.data());
    text.remove_prefix(std::min(text.find_first_not_of(", x"), text.size()));
  }
  return dims.empty() ? std::nullopt : std::optional(dims);
}

bool isWordPart(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '/'; }

// Whether a number after this text is the rest of a word, of "1.24" or of "file.cc:83".
bool continuesWord(std::string_view before) {
  if (before.empty() || isWordPart(before.back())) return !before.empty();
  const std::string_view tail = before.substr(before.size() - std::min<size_t>(before.size(), 5));
  return tail.size() > 1 && (tail.back() == ':' || tail.back() == '.') && isWordPart(tail[tail.size() - 2]) &&
         tail.find('.') != std::string_view::npos;
}

// Whether a number after this text is that of an error, a status or a line.
bool introducesCode(std::string_view before) {
  if (before.ends_with("Error] : ")) return true;
  before = before.substr(0, before.find_last_not_of(" :=[\"") + 1);
  return std::ranges::any_of(
      std::array<std::string_view, 5>{"code", "error", "status", "http", "line"}, [&](std::string_view word) {
        return std::ranges::equal(before.substr(before.size() - std::min(before.size(), word.size())), word, {},
                                  [](unsigned char c) { return std::tolower(c); });
      });
}

// Triton writes TYPE_FP32 or FP32.
std::optional<ElementType> typeCalled(std::string word) {
  if (word.starts_with("type_")) word.erase(0, 5);
  if (word.starts_with("fp")) word.replace(0, 2, "float");
  if (word == "bytes") return ElementType::String;
  if (word == "__int64" || word == "long") return ElementType::Int64;
  return word == "int" ? ElementType::Int32 : elementTypeFromName(word);
}

}  // namespace

std::vector<Dims> quotedShapes(std::string_view message) {
  std::vector<Dims> shapes;
  constexpr std::string_view opening = "{[(";
  for (size_t at = message.find_first_of(opening); at != std::string_view::npos;
       at = message.find_first_of(opening, at + 1)) {
    const size_t end = message.find_first_not_of("0123456789-, x", at + 1);
    if (end == std::string_view::npos || message[end] != "}])"[opening.find(message[at])]) continue;
    const auto dims = listedSizes(message.substr(at + 1, end - at - 1));
    // One number in round or square brackets is more often a version or an error's number.
    if (dims && (dims->size() > 1 || message[at] == '{')) shapes.push_back(*dims);
  }
  return lastFew(std::move(shapes));
}

std::vector<int64_t> quotedNumbers(std::string_view message) {
  std::vector<int64_t> numbers;
  for (size_t at = 0; at < message.size();) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(message.data() + at, message.data() + message.size(), number);
    const size_t after = end - message.data();
    if (error == std::errc() && !continuesWord(message.substr(0, at)) && !introducesCode(message.substr(0, at)) &&
        (after == message.size() || !isWordPart(message[after]))) {
      numbers.push_back(number);
    }
    at = after + 1;
  }
  numbers = lastFew(std::move(numbers));
  std::ranges::reverse(numbers);
  return numbers;
}

std::vector<ElementType> quotedTypes(std::string_view message) {
  std::vector<ElementType> types;
  for (size_t at = 0; at < message.size(); ++at) {
    std::string word;
    for (; at < message.size() && isWordPart(message[at]); ++at)
      word += static_cast<char>(std::tolower(static_cast<unsigned char>(message[at])));
    if (const auto type = typeCalled(word)) types.push_back(*type);
  }
  return lastFew(std::move(types));
}

RuntimeTraits traitsOf(std::string_view message) {
  const auto limitAfter = [&](std::string_view phrase) {
    int64_t limit = 0;
    const size_t at = message.find(phrase);
    if (at != std::string_view::npos)
      std::from_chars(message.data() + at + phrase.size(), message.data() + message.size(), limit);
    return limit;
  };
  return {.name = "that runtime",
          .newestIrVersion = limitAfter("max supported IR version: "),
          .newestOpset = limitAfter("ai.onnx is till opset "),
          .needsInputRanks = message.find("dynamic rank") != std::string_view::npos,
          .needsUniqueNodeNames = message.find("same node name") != std::string_view::npos,
          .trustsStoredShapes = true};
}

}  // namespace onnxscope
