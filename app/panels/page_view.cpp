#include "app/panels/page_view.h"

#include <QClipboard>
#include <QEvent>
#include <QGuiApplication>
#include <QScrollBar>
#include <QTimer>

#include <algorithm>

#include "app/panels/diagnostic_look.h"
#include "app/panels/page_text.h"
#include "app/style/actions.h"
#include "app/style/theme.h"

namespace onnxscope {
namespace {

constexpr int imageSize = 14;

QString pageStyle() {
  const Theme& theme = currentTheme();
  return QString(
             "p { margin: 0 0 3px 0; } a { color: %1; text-decoration: none; } td { padding: 0 8px 5px 0; }"
             ".title { font-size: 17px; font-weight: 600; } .section { font-weight: 600; margin: 14px 0 6px 0; }"
             ".muted { color: %2; } .failure { color: %3; } .warning { color: %4; }"
             ".code, code, pre { font-family: '%5'; font-size: 12px; white-space: pre-wrap; }")
      .arg(theme.accent.name(), theme.muted.name(), theme.failure.name(), theme.warning.name(),
           monospaceFont().family());
}

}  // namespace

PageView::PageView(QWidget* parent) : QTextBrowser(parent) {
  setOpenLinks(false);
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  document()->setDocumentMargin(12);
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
    if (url.scheme() != "action" || url.path().toUInt() >= actions_.size()) return;
    // A copy, since the action may write the page again.
    const auto action = actions_[url.path().toUInt()];
    action();
  });
}

void PageView::refresh() {
  const int position = verticalScrollBar()->value();
  actions_.clear();
  document()->setDefaultStyleSheet(pageStyle());
  setHtml(write());
  verticalScrollBar()->setValue(position);
}

QString PageView::link(const QString& content, std::function<void()> action) {
  actions_.push_back(std::move(action));
  return QString("<a href='action:%1'>").arg(actions_.size() - 1) + content + "</a>";
}

QString PageView::actionLink(const QString& content, const QString& id) {
  return link(content, [this, id] {
    if (QAction* action = findAction(*window(), id)) action->trigger();
  });
}

QString PageView::folded(const QString& key, std::string_view text) {
  constexpr size_t longestWhole = 120;
  constexpr int startLength = 70;
  constexpr size_t longestShown = 20'000;
  if (text.size() <= longestWhole && std::ranges::count(text, '\n') < 3) return html(text);
  const auto toggle = [this, key] {
    if (unfolded_.contains(key)) {
      unfolded_.erase(key);
    } else {
      unfolded_.insert(key);
    }
    refresh();
  };
  if (!unfolded_.contains(key)) {
    const QString start = qs(text.substr(0, 4 * longestWhole)).simplified().left(startLength);
    return start.toHtmlEscaped() + "… " + link("more", toggle);
  }
  const QString copy = link("copy", [whole = qs(text)] { QGuiApplication::clipboard()->setText(whole); });
  return link("less", toggle) + page::muted(" · ") + copy + "<br><span style='white-space: pre-wrap'>" +
         html(text.substr(0, longestShown)) + (text.size() > longestShown ? "…" : "") + "</span>";
}

QString PageView::metadataSection(const std::string& doc,
                                  const std::vector<std::pair<std::string, std::string>>& entries) {
  if (doc.empty() && entries.empty()) return {};
  QString text = page::section("Metadata") + (doc.empty() ? "" : page::paragraph(folded("doc", doc)));
  for (int index = 0; const auto& [key, value] : page::firstRows(entries)) {
    text += "<p style='margin-bottom: 6px'>" + page::muted(page::brief(key)) + "<br>" +
            folded(QString("metadata %1").arg(index++), value) + "</p>";
  }
  return text + page::more(entries.size());
}

QString PageView::statusImage(const QString& status) {
  return QString("<img src='status:%1?%2' width=%3 height=%3 style='vertical-align: middle'>")
      .arg(status, currentTheme().dark ? "dark" : "light")
      .arg(imageSize);
}

QString PageView::styled(const QString& styleClass, const QString& content) {
  return "<span class='" + styleClass + "'>" + content + "</span>";
}

QVariant PageView::loadResource(int, const QUrl& name) {
  if (name.scheme() == "bar") return page::barImage(name, devicePixelRatioF());
  // An invalid variant would make the document try the file itself.
  if (name.scheme() != "status") return QImage();
  return statusIcon(name.path()).pixmap(QSize(imageSize, imageSize), devicePixelRatioF());
}

void PageView::changeEvent(QEvent* event) {
  QTextBrowser::changeEvent(event);
  if (event->type() == QEvent::PaletteChange) QTimer::singleShot(0, this, [this] { refresh(); });
}

}  // namespace onnxscope
