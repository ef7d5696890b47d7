#include "app/panels/convert_page.h"

#include "app/panels/proof_rows.h"
#include "app/style/text.h"
#include "core/base/text.h"

namespace onnxscope {

QString ConvertPage::outcome() {
  const char* status = result_.keepsQuality() ? "ok" : result_.model || result_.steps.empty() ? "warning" : "error";
  QString text = headline(status, conversionHeadline(result_));
  for (const std::string& caution : result_.cautions) text += "<p class='warning'>" + html(caution) + "</p>";
  if (!result_.model) return text + linkRow({actionLink("Convert…", "edit.convert")});
  return text + linkRow({actionLink("Undo", "edit.undo"), actionLink("Export…", "file.export")});
}

QString ConvertPage::figures() const {
  const auto number = [](const QString& content) {
    return "<td align='right' style='white-space: pre; padding-left: 12px'>" + content + "</td>";
  };
  QString rows;
  for (const auto& [title, before, after, remark] : figureRows(result_)) {
    rows += "<tr><td style='white-space: pre'>" + html(title) + "</td>" + number(html(before)) +
            number("<b>" + html(after) + "</b>") + "<td class='muted'>" + html(printable(remark)) + "</td></tr>";
  }
  if (rows.isEmpty()) return {};
  return "<table><tr><td></td>" + number(styled("muted", "original")) +
         number(styled("muted", html(typeName(result_.to)))) + "</tr>" + rows + "</table><p class='muted'>" +
         html(conversionBasis(result_)) + "</p>";
}

QString ConvertPage::steps() {
  QString rows;
  for (const ConvertedModel::Step& step : result_.steps) {
    const auto select = [this, nodes = step.nodes] {
      SelectionSet selected;
      for (const NodeId id : nodes) selected.parts.push_back({.node = id});
      subject().reveal({.node = nodes.front()});
      subject().setSelected(std::move(selected));
    };
    const QString title = result_.model && !step.nodes.empty() ? link(html(step.title), select) : html(step.title);
    rows +=
        QString("<tr><td align='right' style='white-space: pre'>%L1</td><td>").arg(step.count) + title + "</td></tr>";
  }
  return "<table>" + rows + "</table>";
}

QString ConvertPage::write() {
  if ((result_.model ? result_.model : original_) != subject().model()) {
    return "<p class='muted'>The model has changed since it was converted.</p>" +
           linkRow({actionLink("Convert it…", "edit.convert")});
  }
  if (result_.steps.empty()) return outcome();
  return outcome() + "<table width='100%'><tr><td width='50%'>" + figures() + "</td><td width='50%'>" + steps() +
         proofRows(result_.proof) + "</td></tr></table>";
}

}  // namespace onnxscope
