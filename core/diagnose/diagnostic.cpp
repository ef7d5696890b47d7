#include "core/diagnose/diagnostic.h"

#include <algorithm>

namespace onnxscope {

std::string_view severityName(Severity severity) {
  switch (severity) {
    case Severity::Error: return "error";
    case Severity::Warning: return "warning";
    case Severity::Note: break;
  }
  return "note";
}

bool hasError(const Diagnostics& diagnostics) {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& found) { return found.severity == Severity::Error; });
}

}  // namespace onnxscope
