#include <QPlainTextEdit>
#include <QTime>

#include "app/document/document.h"
#include "app/services/partitions.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {

void addLog(Workbench& workbench) {
  auto* log = new QPlainTextEdit;
  log->setAccessibleName("Log");
  log->setProperty("role", "panel");
  log->setReadOnly(true);
  log->setFont(monospaceFont());
  log->setMaximumBlockCount(5000);
  log->setPlaceholderText("What the runtime prints, and every notice, is kept here.");
  workbench.addPanel(log, "Log");

  Document& document = workbench.document();
  const auto append = [log](const QString& text) {
    log->appendPlainText(QTime::currentTime().toString() + "  " + text);
  };
  QObject::connect(&document, &Document::failed, log, append);
  QObject::connect(&document, &Document::noticed, log, append);
  QObject::connect(&document, &Document::runChanged, log, [&document, append] {
    const DiagnosedRunPtr run = document.lastRun();
    if (!run) return;
    for (const std::string& line : run->result.log) append(qs(line));
    const Partitions partitions = partitionsOf(*run->analysis, run->config, run->result);
    if (!partitions.provider.empty()) append(qs(partitions.summary()));
    append(qs(run->config.spec() + ": " + (run->result.failure ? run->result.failure->message : "the run finished")));
  });
}

}  // namespace onnxscope
