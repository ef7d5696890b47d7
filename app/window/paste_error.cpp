#include "app/window/paste_error.h"

#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QVBoxLayout>

#include "app/document/document.h"
#include "app/document/jobs.h"
#include "app/style/text.h"
#include "app/style/theme.h"

namespace onnxscope {

void explainError(Document& document, const QString& message) {
  const auto show = [&document](const Result<AnalysisPtr>& explained) {
    if (!explained) return emit document.failed(qs(explained.error().message));
    const AnalysisPtr& result = *explained;
    if (result->model != document.model()) return;
    // The user's own feeds are never replaced.
    if (document.feedPlan().given.empty()) document.setFeedPlan(result->plan);
    document.whenAnalysed([&document, result](const AnalysisPtr& now) {
      if (now->model == result->model) document.showDiagnostics(result->diagnostics);
    });
  };
  document.whenAnalysed([&document, show, text = message.toStdString()](const AnalysisPtr& analysis) {
    document.jobs().start<AnalysisPtr>(
        "Explaining the error", &document,
        [analysis, text](const Progress&) { return explainPastedError(*analysis, text); }, show);
  });
}

void askForPastedError(Document& document, QWidget* parent) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Explain an Error");
  auto* text = new QPlainTextEdit(QApplication::clipboard()->text());
  text->setAccessibleName("Error message");
  text->setFont(monospaceFont());
  text->setTabChangesFocus(true);
  text->selectAll();
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Ok)->setText("Explain");
  buttons->button(QDialogButtonBox::Ok)->setProperty("role", "primary");
  auto* layout = new QVBoxLayout(dialog);
  layout->addWidget(
      plainLabel("Paste what the runtime said, wherever this model ran: CUDA, TensorRT, a browser, a phone."));
  layout->addWidget(text);
  layout->addWidget(buttons);
  QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(dialog, &QDialog::accepted, &document,
                   [&document, text] { explainError(document, text->toPlainText()); });
  dialog->resize(640, 280);
  dialog->open();
}

}  // namespace onnxscope
