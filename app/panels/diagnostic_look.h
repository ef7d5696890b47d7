#pragma once

#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/diagnose/diagnostic.h"

namespace onnxscope {

class Document;

// For "error", "warning", "note", "ok" or "open".
QIcon statusIcon(const QString& status);
QIcon severityIcon(Severity severity);
// With a capital letter, unless it starts with a name from the model.
QString sentence(const Document& document, const std::string& text);
QString placeLabel(const Document& document, const Diagnostic& diagnostic);
// Puts them on the clipboard, and says so.
void copyReport(Document& document, const Diagnostics& diagnostics);

}  // namespace onnxscope
