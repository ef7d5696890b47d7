#include "app/panels/operator_help.h"

#include <QRegularExpression>
#include <QTextDocument>

#include "app/style/text.h"
#include "core/model/schema.h"

namespace onnxscope {
namespace {

// The schemas of ai.onnx.ml break their lines with a tag.
QString schemaText(const std::string& doc) { return qs(doc).replace("<br>", " ").trimmed(); }

// The body of Qt's own rendering, without the fonts and colours that would override the page's.
QString fromMarkdown(const std::string& markdown) {
  static const QRegularExpression ownStyles(R"((font-family|font-size|color):[^;"]*;|</?a\b[^>]*>)");
  QTextDocument document;
  document.setMarkdown(schemaText(markdown), QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectGitHub) |
                                                 QTextDocument::MarkdownNoHTML);
  const QString page = document.toHtml();
  return page.section("<body", 1).section('>', 1).section("</body>", 0, 0).remove(ownStyles);
}

template <class Entry>
QString entries(const QString& title, const std::vector<Entry>& list) {
  if (list.empty()) return {};
  QString text = "<p class='muted' style='margin-top: 10px'>" + title + "</p>";
  for (const Entry& entry : list)
    text += "<p><b>" + html(entry.name) + "</b>&nbsp; " + schemaText(entry.doc).toHtmlEscaped() + "</p>";
  return text;
}

}  // namespace

QString operatorHelp(const OperatorSchema& schema) {
  return "<p class='section'>About " + html(schema.name) +
         QString(" <span class='muted' style='font-weight: 400'>since opset %1</span></p>").arg(schema.sinceVersion) +
         fromMarkdown(schema.doc) + entries("Takes", schema.inputs) + entries("Gives", schema.outputs) +
         entries("Attributes", schema.attributes);
}

}  // namespace onnxscope
