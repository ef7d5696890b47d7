#include "core/diagnose/pasted/error_lines.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/base/text.h"
#include "core/model/error_location.h"

namespace onnxscope::pasted {
namespace {

constexpr size_t notFound = std::string_view::npos;

bool holdsAny(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return line.find(part) != notFound; });
}

std::string withoutColours(std::string_view text) {
  std::string plain;
  for (size_t at = text.find("\x1b["); at != notFound; at = text.find("\x1b[")) {
    plain += text.substr(0, at);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", at + 2), text.size() - 1) + 1);
  }
  return plain.append(text);
}

// "[08/10/2023-06:31:51] [E] …".
std::string_view withoutTime(std::string_view line) {
  const size_t end = line.find_first_not_of("0123456789/-:. ", 1);
  const bool isTime = line.starts_with('[') && end != notFound && line[end] == ']' && line.find(':') < end;
  return isTime ? line.substr(std::min(end + 2, line.size())) : line;
}

// As ONNX Runtime, TensorRT, Triton and Python mark them.
bool isBelowError(std::string_view line) {
  if (holdsAny(line, {"[E]", "[E:", "ERROR", "[ONNXRuntimeError]"})) return false;
  const bool isGlog = line.size() > 6 && (line[0] == 'I' || line[0] == 'W') &&
                      line.find_first_not_of("0123456789", 1) == 5 && line[5] == ' ';
  return isGlog ||
         holdsAny(line, {"[I] ", "[W] ", "[V] ", "[I:", "[W:", "[V:", " INFO ", "INFO:", "WARNING", "Warning: "});
}

size_t indentOf(std::string_view line) { return std::min(line.find_first_not_of(" \t"), line.size()); }

}  // namespace

std::string errorLines(std::string_view log) {
  const std::string text = unescapedMessage(withoutColours(log));
  std::vector<std::string> kept;
  const size_t lastDumpEnd = text.rfind("--- End node ---");
  bool isInNodeDump = false;
  size_t frameIndent = notFound;  // Python quotes the source below each frame, indented further.
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = withoutTime(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    const size_t indent = indentOf(line);
    const std::string_view words = line.substr(indent);
    if (frameIndent != notFound && indent > frameIndent) continue;
    const bool isPythonFrame = words.starts_with("File \"") && !holdsAny(line, {"Error:", "[ONNXRuntimeError]"});
    frameIndent = isPythonFrame ? indent : notFound;
    const bool isFrame = isPythonFrame || (indent > 0 && words.starts_with("at ") && holdsAny(words, {"(", ":"}));
    const bool beginsDump = line.ends_with("--- Begin node ---");
    const bool endsDump = line.ends_with("--- End node ---");
    const bool isDump = isInNodeDump || beginsDump;
    const bool isEndAhead = lastDumpEnd != notFound && lastDumpEnd >= text.size() - rest.size();
    isInNodeDump = isDump && !endsDump && (isInNodeDump || isEndAhead);
    if (!isFrame && !isDump && !isBelowError(line) && !words.starts_with("&&&& ") && !words.empty())
      kept.emplace_back(line);
  }
  return kept.empty() ? text : joined(kept, "\n");
}

}  // namespace onnxscope::pasted
