#include "app/panels/simplify_page.h"

#include "app/panels/proof_rows.h"
#include "app/style/text.h"

namespace onnxscope {
namespace {

QString column(const QString& title, const QString& content) {
  return "<td width='50%'><p class='section' style='margin-top: 2px'>" + title + "</p>" + content + "</td>";
}

}  // namespace

QString SimplifyPage::outcome() {
  const Simplification& simplified = result_.simplification;
  if (simplified.steps.empty()) return headline("ok", "There is nothing to simplify");
  if (!result_.proof.holds()) return headline("error", "The model was left as it is, because a check failed");
  return headline("ok", savingsText(*original_, *simplified.model)) +
         linkRow({actionLink("Show all edits on the graph", "tools.diff-original"), actionLink("Undo", "edit.undo"),
                  actionLink("Export…", "file.export")});
}

QString SimplifyPage::changes() {
  QString rows;
  for (const Simplification::Step& step : result_.simplification.steps) {
    rows += QString("<tr><td align='right' style='white-space: pre'>%L1</td><td>").arg(step.count) + html(step.title) +
            "</td></tr>";
  }
  QString text = rows.isEmpty() ? "<p class='muted'>None</p>" : "<table>" + rows + "</table>";
  for (const Simplification::Omission& omission : result_.simplification.omissions)
    text += "<p class='muted'>" + html(omissionText(omission)) + "</p>";
  if (!result_.caution.empty()) text += "<p class='muted'>" + html(result_.caution) + "</p>";
  if (!result_.simplification.omissions.empty()) text += linkRow({actionLink("Change the opset…", "edit.opset")});
  return text;
}

QString SimplifyPage::write() {
  const ModelPtr& described = result_.proof.holds() ? result_.simplification.model : original_;
  if (described != subject().model()) {
    return "<p class='muted'>The model has changed since it was simplified.</p>" +
           linkRow({actionLink("Simplify it", "edit.simplify")});
  }
  return outcome() + "<table width='100%' style='margin-top: 8px'><tr>" +
         column(result_.proof.holds() ? "Changes" : "Changes that were tried", changes()) +
         column("Checks", proofRows(result_.proof)) + "</tr></table>";
}

}  // namespace onnxscope
