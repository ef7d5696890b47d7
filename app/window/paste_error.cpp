#include "app/window/paste_error.h"

#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>

#include "app/document/document.h"
#include "app/document/jobs.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/form_dialog.h"

namespace onnxscope {

void explainError(Document& document, const QString& message) {
  const auto show = [&document](const Result<AnalysisPtr>& explained) {
    if (!explained) return emit document.failed(qs(explained.error().message));
    const AnalysisPtr& result = *explained;
    if (result->model != document.model()) return;
    // The user's own feeds are never replaced.
    if (document.feedPlan().given.empty()) document.setFeedPlan(result->plan);
    document.whenAnalysed(&document, [&document, result](const AnalysisPtr& now) {
      if (now->model == result->model) document.showDiagnostics(result->diagnostics);
    });
  };
  document.whenAnalysed(&document, [&document, show, text = message.toStdString()](const AnalysisPtr& analysis) {
    document.jobs().start<AnalysisPtr>(
        "Explaining the error", &document,
        [analysis, text](const Progress&) { return explainPastedError(*analysis, text); }, show);
  });
}

void askForPastedError(Document& document, QWidget* parent) {
  auto* dialog = new FormDialog(parent, "Explain an Error", "Paste what the runtime said", "Explain");
  auto* text = new QPlainTextEdit(QApplication::clipboard()->text());
  text->setAccessibleName("Error message");
  text->setFont(monospaceFont());
  text->setTabChangesFocus(true);
  text->selectAll();
  text->setFixedHeight(180);
  dialog->addRow(text);
  dialog->addHint("It may come from wherever this model ran: CUDA, TensorRT, a browser, a phone.");
  text->setFocus();
  QObject::connect(dialog, &QDialog::accepted, &document,
                   [&document, text] { explainError(document, text->toPlainText()); });
  dialog->open();
}

}  // namespace onnxscope
