#include "core/diagnose/runtime_gist.h"

#include <algorithm>

#include "core/base/trimmed.h"

namespace onnxscope {
namespace {

// ONNX Runtime's exceptions begin "file.cc:83 void onnxruntime::Apply(Graph&) const [with T = int] ".
std::string_view afterSignature(std::string_view text) {
  const size_t file = std::min(text.find(".cc:"), text.find(".h:"));
  const size_t open = text.find('(', file);
  if (open == std::string_view::npos || text.substr(file, open - file).find("onnxruntime::") == std::string_view::npos)
    return text;
  const size_t close = text.find(") ", open);
  if (close == std::string_view::npos) return text;
  std::string_view rest = text.substr(close + 2);
  if (rest.starts_with("const ")) rest.remove_prefix(6);
  if (rest.starts_with("[with ") && rest.find("] ") != std::string_view::npos) rest.remove_prefix(rest.find("] ") + 2);
  return rest.empty() ? text : rest;
}

}  // namespace

std::string runtimeGist(std::string_view message) {
  constexpr size_t longest = 400;
  std::string_view rest = trimmed(message);
  const size_t whole = rest.size();
  constexpr std::string_view loadFailed = " failed:";
  if (const size_t end = rest.find(loadFailed); rest.starts_with("Load model from ") && end != std::string_view::npos) {
    rest = trimmed(rest.substr(end + loadFailed.size()));
  }
  // A preamble ends at one of these, in ONNX Runtime's messages and in OpenVINO's.
  for (const std::string_view end : {"Status Message:", " was false.", "Exception from ", "' failed at "}) {
    size_t cut = rest.rfind(end);
    if (cut != std::string_view::npos) cut = end.ends_with(' ') ? rest.find('\n', cut) : cut + end.size();
    if (cut < rest.size() && !trimmed(rest.substr(cut)).empty()) rest = trimmed(rest.substr(cut));
  }
  rest = afterSignature(rest);
  if (rest.size() > longest)
    rest = trimmed(rest.substr(std::min(rest.find(' ', rest.size() - longest), rest.size() - 80)));
  std::string gist = (rest.size() < whole ? "… " : "") + std::string(rest);
  std::ranges::replace(gist, '\n', ' ');
  return gist;
}

}  // namespace onnxscope
