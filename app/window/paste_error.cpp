#include "app/window/paste_error.h"

#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/services/explain_message.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/form_dialog.h"

namespace onnxscope {

namespace {

// The plan takes on the sizes that the message implies, so that a run fails the same way. Given feeds always stay.
void showExplanation(Document& document, const AnalysisPtr& explained) {
  FeedPlan plan = document.feedPlan();
  if (plan.given.empty() || !explained->plan.given.empty()) {
    plan.sizes = explained->plan.sizes;
    plan.shapes = explained->plan.shapes;
    document.setFeedPlan(plan);
  }
  document.whenAnalysed(&document, [&document, explained, plan](const AnalysisPtr&) {
    if (document.feedPlan() == plan) document.showDiagnostics(explained, explained->diagnostics);
  });
}

}  // namespace

void explainError(Document& document, const QString& message) {
  document.whenAnalysed(&document, [&document, message](const AnalysisPtr& analysis) {
    document.jobs().start<AnalysisPtr>(
        "Explaining the error", &document,
        [worker = document.worker(), analysis, config = document.providerConfig(), text = message.toStdString()](
            const Progress& progress) { return explainMessage(*worker, analysis, config, text, progress); },
        [&document, message, plan = document.feedPlan()](const Result<AnalysisPtr>& explained) {
          if (!explained) return emit document.failed(qs(explained.error().message));
          if ((*explained)->model != document.model()) return;
          if (document.feedPlan() != plan) return explainError(document, message);
          showExplanation(document, *explained);
        });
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
  dialog->addHint("It may come from wherever this model ran: CUDA, TensorRT, Triton, a browser, a phone.");
  text->setFocus();
  QObject::connect(dialog, &QDialog::accepted, &document,
                   [&document, text] { explainError(document, text->toPlainText()); });
  dialog->open();
}

}  // namespace onnxscope
