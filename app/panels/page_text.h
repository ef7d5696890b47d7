#pragma once

#include <span>

#include "app/panels/page_view.h"
#include "app/style/text.h"

// Pieces of rich text for the inspector's pages. Arguments that are QStrings are rich text already.
namespace onnxscope::page {

inline constexpr size_t mostRows = 60;

// A model's text can be of any length, and laying it out would hold up the window.
inline QString brief(std::string_view text) {
  constexpr size_t longest = 4000;
  return html(text.substr(0, longest)) + (text.size() > longest ? "…" : "");
}

inline QString title(const QString& text) { return "<p class='title'>" + text + "</p>"; }
inline QString section(const QString& text) { return "<p class='section'>" + text + "</p>"; }
inline QString paragraph(const QString& content) { return "<p>" + content + "</p>"; }
inline QString muted(const QString& content) { return PageView::styled("muted", content); }
inline QString table(const QString& rows) { return rows.isEmpty() ? rows : "<table width='100%'>" + rows + "</table>"; }

inline QString row(const QString& key, const QString& content, int keyPercent = 40) {
  return QString("<tr><td class='muted' width='%1%'>").arg(keyPercent) + key + "</td><td>" + content + "</td></tr>";
}

template <class Items>
auto firstRows(const Items& items) {
  return std::span(items).first(std::min(items.size(), mostRows));
}

// Says how many of `count` items firstRows() left out.
inline QString more(size_t count) {
  return count > mostRows ? paragraph(muted(QString("and %1 more").arg(count - mostRows))) : QString();
}

// A row with a name, a bar for a share from 0 to 1, and a figure.
QString barRow(const QString& name, double share, const QColor& colour, const QString& figure);
// The image that such a row refers to.
QImage barImage(const QUrl& source, double pixelRatio);

}  // namespace onnxscope::page
