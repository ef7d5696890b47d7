#include "app/panels/diagnostic_look.h"

#include <QApplication>
#include <QClipboard>

#include "app/document/document.h"
#include "core/base/text.h"
#include "core/diagnose/wording.h"
#include "core/model/model.h"

namespace onnxscope {

QIcon statusIcon(const QString& status) {
  const auto colour = status == "error"     ? &Theme::failure
                      : status == "warning" ? &Theme::warning
                      : status == "ok"      ? &Theme::success
                                            : &Theme::muted;
  return icon("status-" + status, colour);
}

QIcon severityIcon(Severity severity) { return statusIcon(qs(severityName(severity))); }

QString sentence(const Document& document, const std::string& text) {
  const std::string word = text.substr(0, text.find(' '));
  const Model& model = *document.model();
  const bool isName = word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos ||
                      document.symbolicShapes()->findSymbol(word) != nullptr || model.findValue(word) ||
                      model.findNode(word);
  const QString result = qs(text);
  return isName ? result : result.left(1).toUpper() + result.mid(1);
}

QString placeLabel(const Document& document, const Diagnostic& diagnostic) {
  const std::string name = placeName(*document.model(), diagnostic);
  return name.empty() ? "The model" : qs(printable(name));
}

void copyReport(Document& document, const Diagnostics& diagnostics) {
  QApplication::clipboard()->setText(qs(markdownReport(*document.model(), diagnostics)));
  emit document.noticed("The report is on the clipboard, as Markdown.");
}

}  // namespace onnxscope
