#include "app/panels/inputs/requirements_view.h"

#include <algorithm>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "core/model/model.h"
#include "core/shapes/requirement_text.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

constexpr size_t mostRows = 200;
const QString searching = "Finding sizes that work";

}  // namespace

RequirementsView::RequirementsView(Document& document, QWidget* parent) : PageView(parent), document_(document) {
  setAccessibleName("Requirements");
  connect(&document, &Document::modelChanged, this, &RequirementsView::update);
  connect(&document, &Document::analysisChanged, this, &RequirementsView::update);
}

void RequirementsView::update() {
  nearest_.clear();
  refresh();
  document_.jobs().cancel(searching);
  if (!isAnyBroken()) return;
  document_.jobs().start<std::vector<Sizes>>(
      searching, this,
      [analysis = document_.analysis()](const Progress&) {
        return nearestWorkingSizes(*analysis->symbolic, analysis->feedShapes.sizes);
      },
      [this](Result<std::vector<Sizes>> found) {
        nearest_ = std::move(found).value_or(nearest_);
        refresh();
      });
}

bool RequirementsView::isAnyBroken() const {
  const auto isBroken = [this](const Requirement& requirement) { return holds(requirement) == Truth::No; };
  return document_.analysis() && std::ranges::any_of(document_.symbolicShapes()->requirements(), isBroken);
}

Truth RequirementsView::holds(const Requirement& requirement) const {
  const AnalysisPtr analysis = document_.analysis();
  return analysis ? requirement.condition.evaluate(analysis->feedShapes.sizes) : Truth::Unknown;
}

QString RequirementsView::row(const Requirement& requirement, bool inBranch) {
  const Truth truth = holds(requirement);
  const QString status = truth == Truth::Yes ? "ok" : truth == Truth::Unknown ? "open" : inBranch ? "warning" : "error";
  const NodeId node = requirement.node;
  const QString name =
      fontMetrics().elidedText(qs(document_.model()->displayName(node)), Qt::ElideLeft, inBranch ? 140 : 200);
  const QString place = link(name.toHtmlEscaped(), [this, node] { document_.reveal({node}); });
  return "<tr><td>" + statusImage(status) + "</td><td width='100%'>" +
         html(requirementSentence(*document_.model(), *document_.symbolicShapes(), requirement.condition)) + "<br>" +
         styled("muted", inBranch ? "if it runs, at " : "at ") + place + "</td></tr>";
}

QString RequirementsView::suggestions() {
  QString text;
  for (const Sizes& sizes : nearest_) {
    QStringList changes;
    for (const auto& [symbol, size] : sizes) {
      const Sizes& current = document_.analysis()->feedShapes.sizes;
      if (current.contains(symbol) && current.at(symbol) == size) continue;
      changes << html(symbolInWords(*document_.model(), *document_.symbolicShapes(), symbol)) + " = " +
                     QString::number(size);
    }
    text += "<p>" + styled("muted", text.isEmpty() ? "Try " : "or ") +
            link(changes.join(", "),
                 [this, sizes] {
                   document_.setFeedPlan(
                       withSizes(document_.feedPlan(), *document_.model(), *document_.symbolicShapes(), sizes));
                 }) +
            "</p>";
  }
  return text;
}

QString RequirementsView::write() {
  const ShapesPtr shapes = document_.symbolicShapes();
  if (!shapes) return {};
  std::vector<const Requirement*> requirements;
  for (const Requirement& requirement : shapes->requirements()) requirements.push_back(&requirement);
  std::ranges::stable_partition(requirements, [this](const Requirement* each) { return holds(*each) == Truth::No; });
  const size_t unconditional = requirements.size();
  for (const Requirement& requirement : shapes->branchRequirements()) requirements.push_back(&requirement);

  QString page = "<p class='section' style='margin-top: 0'>Requirements</p>";
  if (requirements.empty()) return page + "<p class='muted'>None found on the sizes of the inputs.</p>";
  page += suggestions() + "<table style='margin-top: 4px'>";
  for (size_t i = 0; i < std::min(requirements.size(), mostRows); ++i)
    page += row(*requirements[i], i >= unconditional);
  page += "</table>";
  if (requirements.size() > mostRows)
    page += QString("<p class='muted'>and %1 more</p>").arg(requirements.size() - mostRows);
  return page;
}

}  // namespace onnxscope
