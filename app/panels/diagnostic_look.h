#pragma once

#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"
#include "core/diagnose/diagnostic.h"
#include "core/model/model.h"

namespace onnxscope {

// For "error", "warning", "note", "ok" or "open".
inline QIcon statusIcon(const QString& status) {
  const auto colour = status == "error"     ? &Theme::failure
                      : status == "warning" ? &Theme::warning
                      : status == "ok"      ? &Theme::success
                                            : &Theme::muted;
  return icon("status-" + status, colour);
}

inline QIcon severityIcon(Severity severity) { return statusIcon(qs(severityName(severity))); }

inline QString placeText(const Model& model, const Diagnostic& diagnostic) {
  if (model.contains(diagnostic.node)) return qs(printable(model.displayName(diagnostic.node)));
  return model.contains(diagnostic.value) ? qs(printable(model.value(diagnostic.value).name)) : "The model";
}

}  // namespace onnxscope
