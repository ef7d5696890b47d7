#include "app/window/editing/proof_view.h"

#include <array>

#include "app/style/text.h"
#include "app/style/theme.h"

namespace onnxscope {
namespace {

struct Look {
  const char* icon;
  QColor Theme::* colour;
  const char* prefix;
};

// By ProofStep::Outcome.
constexpr std::array<Look, 4> looks{{{"status-ok", &Theme::success, ""},
                                     {"status-error", &Theme::failure, ""},
                                     {"status-open", &Theme::muted, "Not checked: "},
                                     {"status-warning", &Theme::warning, ""}}};

}  // namespace

QString proofStatus(const Proof& proof, const QString& provider) {
  if (!proof.holds()) return "fails on " + provider;
  const int64_t passed = proof.count(ProofStep::Outcome::Passed);
  if (passed == std::ssize(proof.steps)) return "holds on " + provider;
  return QString("%1 of %2 steps passed on %3").arg(passed).arg(proof.steps.size()).arg(provider);
}

ProofView::ProofView() {
  setAccessibleName("Proof");
  setPlaceholderText(
      "The model must pass the onnx checker, run on the current feeds, and give the original's outputs wherever the "
      "original had no error.");
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
}

void ProofView::setSteps(const std::vector<ProofStep>& steps) {
  const Theme& theme = currentTheme();
  QString rows;
  for (const ProofStep& step : steps) {
    const Look& look = looks.at(static_cast<size_t>(step.outcome));
    document()->addResource(QTextDocument::ImageResource, QUrl(look.icon),
                            icon(look.icon, look.colour).pixmap(QSize(16, 16), devicePixelRatio()));
    const QColor colour = step.outcome == ProofStep::Outcome::Failed ? theme.failure : theme.text;
    const QString detail = QString("<br><span style='color:%1'>%2</span>").arg(theme.muted.name(), html(step.detail));
    rows += QString(
                "<tr><td width=24><img src='%1' width=16 height=16></td>"
                "<td style='padding-bottom:6px'><span style='color:%2'>%3%4</span>%5</td></tr>")
                .arg(look.icon, colour.name(), look.prefix, html(step.title), step.detail.empty() ? "" : detail);
  }
  setHtml("<table width=100% cellspacing=0>" + rows + "</table>");
}

}  // namespace onnxscope
