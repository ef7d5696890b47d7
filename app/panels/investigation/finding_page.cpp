#include "app/panels/investigation/finding_page.h"

#include <QClipboard>
#include <QDir>
#include <QGuiApplication>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/investigation/new_window.h"
#include "app/style/text.h"
#include "app/widgets/file_prompt.h"
#include "core/base/text.h"

namespace onnxscope {

FindingPage::FindingPage(Document& document, const QString& name) : document_(document) { setAccessibleName(name); }

QString FindingPage::headline(const QString& status, const std::string& text) {
  return "<p>" + statusImage(status) + "&nbsp; <b>" + html(printable(text)) + "</b></p>";
}

QString FindingPage::paragraph(const std::string& text) { return "<p>" + html(printable(text)) + "</p>"; }

QString FindingPage::linkRow(const QStringList& links) {
  return "<p style='margin: 4px 0 8px 0'>" + links.join(" &nbsp; &nbsp; ") + "</p>";
}

QString FindingPage::nodeLink(const QString& text, NodeId node) {
  return link(text, [this, node] { document_.reveal({.node = node}); });
}

QString FindingPage::copyLink(const QString& text, const std::string& copied) {
  return link(text, [this, copied] {
    QGuiApplication::clipboard()->setText(qs(copied));
    emit document_.noticed("Copied.");
  });
}

QString FindingPage::nameWith(const QString& suffix) const {
  return QFileInfo(document_.path()).completeBaseName() + suffix + ".onnx";
}

void FindingPage::saveTo(const QString& path, const Saver& save) {
  Document* document = &document_;
  document->jobs().start<void>(
      "Saving " + QFileInfo(path).fileName(), document,
      [save, path](const Progress& progress) { return save(path.toStdString(), progress); },
      [document, path](const Result<>& saved) {
        if (!saved) return emit document->failed(qs(saved.error().message));
        emit document->noticed("Saved " + path);
      });
}

QString FindingPage::saveLink(const QString& text, const QString& suffix, Saver save) {
  return link(text, [=, this] {
    const QString suggestion = QFileInfo(document_.path()).dir().filePath(nameWith(suffix));
    askWhereToSave(this, QString(text).remove(u'…'), "ONNX models (*.onnx)", suggestion,
                   [=, this](const QString& path) { saveTo(path, save); });
  });
}

QString FindingPage::openLink(const QString& text, const QString& suffix, ModelPtr model, NamedData feeds) {
  return link(text, [=, this] { openInNewWindow(document_, nameWith(suffix), model, feeds); });
}

}  // namespace onnxscope
