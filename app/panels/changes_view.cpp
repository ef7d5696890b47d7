#include "app/panels/changes_view.h"

#include <QEvent>

#include <algorithm>
#include <memory>

#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr int64_t mostChanges = 200;
constexpr int longestText = 400;

QString shortened(const std::string& text) {
  const QString whole = qs(printable(text.substr(0, 4 * longestText)));
  return whole.size() > longestText ? whole.left(longestText) + "…" : whole;
}

// How many characters both texts start with, and end with, in whole words.
std::pair<qsizetype, qsizetype> commonEnds(const QString& a, const QString& b) {
  const auto isWord = [](QChar c) { return c.isLetterOrNumber() || c == '_' || c == '-' || c == '.'; };
  qsizetype head = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  while (head > 0 && isWord(a[head - 1])) --head;
  qsizetype tail = std::mismatch(a.rbegin(), a.rend() - head, b.rbegin(), b.rend() - head).first - a.rbegin();
  while (tail > 0 && isWord(a[a.size() - tail])) --tail;
  return {head, tail};
}

QString lineHtml(const QString& sign, const QString& text, std::pair<qsizetype, qsizetype> common, const QColor& colour,
                 const QColor& mark) {
  if (text.isEmpty()) return {};
  const auto [head, tail] = common;
  return QString(
             "<tr style='color:%1; font-family:\"%2\"; font-size:12px'><td width=16>%3</td>"
             "<td>%4<span style='background:%5'>%6</span>%7</td></tr>")
      .arg(colour.name(), monospaceFont().family(), sign, text.left(head).toHtmlEscaped(), mark.name(),
           text.mid(head, text.size() - head - tail).toHtmlEscaped(), text.right(tail).toHtmlEscaped());
}

QString changeHtml(const Change& change, bool first) {
  const Theme& theme = currentTheme();
  const QString before = shortened(change.before);
  const QString after = shortened(change.after);
  const auto common = commonEnds(before, after);
  return QString("<p style='margin:%1px 0 2px 0'>%2</p><table width=100% cellspacing=0 cellpadding=1>%3%4</table>")
      .arg(first ? "0" : "8", shortened(change.subject).toHtmlEscaped(),
           lineHtml("−", before, common, theme.muted, theme.tint(theme.muted, 0.16)),
           lineHtml("+", after, common, theme.text, theme.tint(theme.success, 0.22)));
}

}  // namespace

ChangesView::ChangesView(QWidget* parent) : QTextBrowser(parent) {
  setAccessibleName("Changes");
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  QSizePolicy policy(QSizePolicy::Preferred, QSizePolicy::Preferred);
  policy.setHeightForWidth(true);
  setSizePolicy(policy);
}

void ChangesView::setChanges(std::vector<Change> changes) {
  changes_ = std::move(changes);
  showChanges();
}

int ChangesView::heightForWidth(int width) const {
  const std::unique_ptr<QTextDocument> measured(document()->clone());
  measured->setDocumentMargin(document()->documentMargin());
  measured->setTextWidth(width - 2 * frameWidth());
  return std::min(maximumHeight(), static_cast<int>(measured->size().height()) + 1 + 2 * frameWidth());
}

QSize ChangesView::sizeHint() const { return {340, heightForWidth(340)}; }

QSize ChangesView::minimumSizeHint() const { return {120, fontMetrics().height()}; }

void ChangesView::changeEvent(QEvent* event) {
  QTextBrowser::changeEvent(event);
  if (event->type() == QEvent::PaletteChange && !document()->isEmpty()) showChanges();
}

void ChangesView::showChanges() {
  const int64_t shown = std::min(mostChanges, std::ssize(changes_));
  QString text;
  for (int64_t i = 0; i < shown; ++i) text += changeHtml(changes_[i], i == 0);
  const auto note = [](const std::string& words) {
    return QString("<p style='color:%1'>%2</p>").arg(currentTheme().muted.name(), qs(words));
  };
  if (changes_.empty()) text = note("Nothing differs from the file that was opened.");
  if (shown < std::ssize(changes_)) text += note("and " + counted(std::ssize(changes_) - shown, "more change"));
  setHtml(text);
  updateGeometry();
}

}  // namespace onnxscope
