#include "app/panels/model_page.h"

#include <QFileInfo>

#include <algorithm>
#include <unordered_map>

#include "app/canvas/painting/colours.h"
#include "app/document/costs.h"
#include "app/document/document.h"
#include "app/panels/page_text.h"
#include "core/base/text.h"
#include "core/cost/wording.h"
#include "core/layout/wording.h"
#include "core/ops/ops.h"
#include "core/ops/parameters.h"

namespace onnxscope {
namespace {

// "11.7 M float32", or the sum and then a line for each type.
QString parametersByTypeText(const Model& model) {
  std::map<ElementType, double> byType;
  double total = 0;
  for (const ValueId value : model.allValues()) {
    const double count = ops::parameterCount(model, value);
    if (count > 0) byType[model.storedData(value)->type()] += count;
    total += count;
  }
  std::multimap<double, ElementType, std::greater<>> mostFirst;
  for (const auto& [type, count] : byType) mostFirst.emplace(count, type);
  QStringList lines;
  if (mostFirst.size() != 1) lines << qs(layout::roundedCount(total));
  for (const auto& [count, type] : mostFirst) {
    const QString line = qs(layout::roundedCount(count)) + ' ' + qs(typeName(type));
    lines << (mostFirst.size() == 1 ? line : page::muted(line));
  }
  return lines.join("<br>");
}

QString weightsText(const Model& model) {
  int64_t count = 0;
  double bytes = 0;
  double externalBytes = 0;
  for (const ValueId value : model.allValues()) {
    const WeightPtr weight = model.storedData(value);
    if (!weight || (model.producer(value) && ops::parameterCount(model, value) == 0)) continue;
    ++count;
    bytes += static_cast<double>(weight->byteSize());
    externalBytes += weight->externalFile().empty() ? 0 : static_cast<double>(weight->byteSize());
  }
  const QString text = qs(bytesText(bytes)) + "<br>" + page::muted(qs("in " + counted(count, "tensor")));
  return externalBytes > 0 ? text + "<br>" + page::muted(qs(bytesText(externalBytes)) + " in external files") : text;
}

QString sizeTable(const Model& model) {
  QString rows = page::row("Nodes", QString("%L1").arg(model.allNodes().size())) +
                 page::row("Parameters", parametersByTypeText(model)) + page::row("Weights", weightsText(model));
  if (!model.functions().empty()) rows += page::row("Functions", QString::number(model.functions().size()));
  return page::table(rows);
}

// A bar for each operator, in the colour that it has on the canvas.
QString operatorSection(const Model& model) {
  std::unordered_map<std::string_view, int> byName;
  for (const NodeId id : model.allNodes()) ++byName[model.node(id).opType];
  if (byName.empty()) return {};
  std::vector<std::pair<std::string_view, int>> counts(byName.begin(), byName.end());
  std::ranges::sort(counts, {}, [](const auto& entry) { return std::pair(-entry.second, entry.first); });
  const canvas::Colours colours(currentTheme());
  QString rows;
  for (const auto& [name, count] : page::firstRows(counts)) {
    rows += page::barRow(html(layout::cardText(name)), static_cast<double>(count) / counts.front().second,
                         colours.of(ops::categoryOf(name)).border, QString("%L1").arg(count));
  }
  return page::section("Operators") + page::table(rows) + page::more(counts.size());
}

}  // namespace

ModelPage::ModelPage(Document& document, QWidget* parent) : PageView(parent), document_(document) {
  setAccessibleName("Summary of the model");
  connect(&document, &Document::opened, this, &PageView::foldAll);
  connect(&document.costs(), &Costs::costChanged, this, &ModelPage::update);
}

void ModelPage::update() {
  isStale_ = !isVisible();
  if (!isStale_) refresh();
}

void ModelPage::showEvent(QShowEvent* event) {
  PageView::showEvent(event);
  if (isStale_) update();
}

QString ModelPage::write() {
  const ModelPtr model = document_.model();
  if (!model) return {};
  if (measured_.lock() != model) sizeTable_ = sizeTable(*model);
  measured_ = model;
  const QString file = QFileInfo(document_.path()).fileName();
  return page::title(file.toHtmlEscaped()) + "<p style='font-size: 2px'>&nbsp;</p>" + sizeTable_ + costSection() +
         originSections(*model) + operatorSection(*model);
}

QString ModelPage::formula(const Formula& formula) {
  const std::string text = "= " + formula.text(document_.costs().cost()->names);
  return "<tr><td colspan='2'>" + styled("code", page::brief(text)) + "</td></tr>";
}

// Its rows are there from the start, so that nothing moves when their figures arrive.
QString ModelPage::costSection() {
  const ModelCostPtr cost = document_.costs().cost();
  const QString heading = page::section("Cost of a run");
  if (!cost) return heading + page::table(page::row("Multiply-adds", "…") + page::row("Peak memory", "…"));

  QString rows = page::row("Multiply-adds", qs(multiplyAddsText(cost->total)));
  if (showsFormulas_) rows += formula(multiplyAddsFormula(*cost));
  QString peak = qs(peakMemoryText(*cost));
  if (const NodeId node = cost->peak.node) {
    const QString name = fontMetrics().elidedText(qs(printable(cost->model->displayName(node))), Qt::ElideLeft, 112);
    peak += "<br>" + page::muted("at ") + link(name.toHtmlEscaped(), [this, node] { document_.reveal({node}); });
  }
  rows += page::row("Peak memory", peak);
  if (showsFormulas_) rows += formula(peakMemoryFormula(*cost));
  if (!cost->cache.axes.empty()) {
    rows += page::row("Cache", qs(bytesText(cost->cache.bytesPerToken)) + " per token");
    if (showsFormulas_) rows += formula(cacheGrowthFormula(*cost));
  }
  for (const std::string& entry : showsFormulas_ ? formulaLegend(*cost) : std::vector<std::string>())
    rows += "<tr><td colspan='2' class='muted' style='padding-bottom: 0'>" + page::brief(entry) + "</td></tr>";

  std::vector<std::string> remarks = caveatsOf(*cost);
  const std::string sizes = currentSizesText(*cost, true);
  if (!sizes.empty()) remarks.insert(remarks.begin(), "With " + sizes + ".");
  QStringList links{actionLink("Show on the graph", "tools.cost")};
  if (!sizes.empty()) {
    links << link(showsFormulas_ ? "Hide formulas" : "Formulas", [this] {
      showsFormulas_ = !showsFormulas_;
      refresh();
    });
  }
  return heading + page::paragraph(links.join(page::muted(" · "))) + "<p style='font-size: 2px'>&nbsp;</p>" +
         page::table(rows) + (remarks.empty() ? "" : page::paragraph(page::muted(page::brief(joined(remarks, " ")))));
}

QString ModelPage::originSections(const Model& model) {
  const ModelHeader& header = model.header();
  QStringList opsets;
  for (const Opset& opset : page::firstRows(header.opsets))
    opsets << (opset.domain.empty() ? "ai.onnx" : page::brief(opset.domain)) + QString(" %1").arg(opset.version);
  QString rows = page::row("Opsets", opsets.join("<br>")) + page::row("IR version", QString::number(header.irVersion));
  if (!header.producerName.empty())
    rows += page::row("Producer", folded("producer", header.producerName + " " + header.producerVersion));
  if (!header.domain.empty()) rows += page::row("Domain", folded("domain", header.domain));
  if (header.modelVersion != 0) rows += page::row("Version", QString::number(header.modelVersion));
  return page::section("Format") + page::table(rows) + metadataSection(header.doc, header.metadata);
}

}  // namespace onnxscope
