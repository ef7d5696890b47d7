#include "core/diagnose/source_lines.h"

#include <algorithm>

#include "core/base/numbers.h"
#include "core/base/trimmed.h"

namespace onnxscope {
namespace {

constexpr size_t longestTrace = 1 << 16;
constexpr size_t longestSourceText = 200;

std::string sourceText(std::string_view text) {
  text = trimmed(text);
  if (text.size() <= longestSourceText) return std::string(text);
  size_t end = longestSourceText;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;  // Not inside a character.
  return std::string(text.substr(0, end)) + "…";
}

std::vector<std::string_view> linesOfTrace(std::string_view trace) {
  std::vector<std::string_view> lines;
  for (size_t start = 0; start < trace.size();) {
    const size_t end = std::min(trace.find('\n', start), trace.size());
    lines.push_back(trace.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

// From "FILE" `beforeNumber` "12" `afterNumber` "FUNCTION".
std::optional<SourceLine> frameOf(std::string_view text, std::string_view beforeNumber, std::string_view afterNumber) {
  const size_t fileEnd = text.rfind(beforeNumber, text.rfind(afterNumber));
  if (fileEnd == std::string_view::npos) return {};
  const std::string_view rest = text.substr(fileEnd + beforeNumber.size());
  const size_t numberEnd = rest.find(afterNumber);
  const auto line = numberEnd == std::string_view::npos ? std::nullopt : numberFrom<int>(rest.substr(0, numberEnd));
  if (!line) return {};
  return SourceLine{std::string(text.substr(0, fileEnd)), *line,
                    sourceText(rest.substr(numberEnd + afterNumber.size()))};
}

// Innermost first. Python's tracebacks, as dynamo stores them, have it last and quote the code. The older exporter
// writes "file.py(12): forward", innermost first.
std::vector<SourceLine> framesOf(std::string_view trace) {
  constexpr std::string_view lead = "File \"";
  std::vector<SourceLine> traceback;
  std::vector<SourceLine> traced;
  bool awaitsCode = false;
  for (const std::string_view line : linesOfTrace(trace.substr(0, longestTrace))) {
    const size_t start = std::min(line.find_first_not_of(' '), line.size());
    const auto frame = line.substr(start).starts_with(lead)
                           ? frameOf(line.substr(start + lead.size()), "\", line ", ", in ")
                           : std::nullopt;
    if (frame) {
      traceback.push_back(*frame);
    } else if (awaitsCode) {
      traceback.back().code = sourceText(line);
    } else if (const auto older = frameOf(line, "(", "): ")) {
      traced.push_back(*older);
    }
    awaitsCode = frame.has_value();
  }
  std::ranges::reverse(traceback);
  return traceback.empty() ? traced : traceback;
}

bool liesInFolder(const SourceLine& frame, std::initializer_list<std::string_view> folders) {
  std::string path = frame.file;
  std::ranges::replace(path, '\\', '/');
  return std::ranges::any_of(folders, [&](std::string_view folder) { return path.find(folder) != std::string::npos; });
}

bool isInPackage(const SourceLine& frame) { return liesInFolder(frame, {"/site-packages/", "/dist-packages/"}); }

bool isInFramework(const SourceLine& frame) {
  return frame.file.starts_with('<') ? frame.file.starts_with("<eval_with_key>") || frame.file.starts_with("<frozen")
                                     : liesInFolder(frame, {"-packages/torch/", "-packages/jax", "-packages/flax/"});
}

}  // namespace

std::string SourceLine::place() const {
  return fmt::format("{}:{} in {}", sourceText(file.substr(file.find_last_of("/\\") + 1)), line, function);
}

std::vector<SourceLine> sourceLines(const Model& model, NodeId id) {
  if (!model.contains(id)) return {};
  const Node& node = model.node(id);
  const auto stored = std::ranges::find_if(node.metadata, [](const auto& entry) {
    return entry.first.ends_with("stack_trace") || entry.first.ends_with("stacktrace");
  });
  std::vector<SourceLine> frames = framesOf(stored == node.metadata.end() ? node.doc : stored->second);
  std::erase_if(frames, isInFramework);
  if (frames.empty()) return {};
  const auto own = std::ranges::find_if_not(frames, isInPackage);
  if (own == frames.begin() || own == frames.end()) return {frames.front()};
  return {frames.front(), *own};
}

std::vector<SourceLine> sourceLines(const Model& model, const Diagnostic& diagnostic) {
  std::vector<SourceLine> lines = sourceLines(model, diagnostic.node);
  if (diagnostic.causes.empty()) return lines;
  const std::vector<SourceLine> ofCause = sourceLines(model, diagnostic.causes.front().node);
  if (!ofCause.empty() && std::ranges::count(lines, ofCause.front()) == 0) lines.push_back(ofCause.front());
  return lines;
}

}  // namespace onnxscope
