#include "app/panels/proof_rows.h"

#include <array>

#include "app/panels/page_text.h"

namespace onnxscope {

QString proofRows(const Proof& proof) {
  using enum ProofStep::Outcome;
  constexpr std::array statuses{"ok", "error", "open", "warning"};  // By outcome.
  QString rows;
  for (const ProofStep& step : proof.steps) {
    QString text = (step.outcome == Skipped ? "Not checked: " : "") + html(step.title);
    if (step.outcome == Failed) text = PageView::styled("failure", text);
    if (!step.detail.empty()) text += "<br>" + page::muted(html(step.detail));
    rows += "<tr><td>" + PageView::statusImage(statuses.at(static_cast<size_t>(step.outcome))) +
            "</td><td width='100%'>" + text + "</td></tr>";
  }
  return rows.isEmpty() ? rows : "<table>" + rows + "</table>";
}

}  // namespace onnxscope
