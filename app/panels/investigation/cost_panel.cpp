#include "app/panels/investigation/cost_panel.h"

#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include "app/document/costs.h"
#include "app/document/document.h"
#include "app/panels/investigation/heat.h"
#include "app/panels/investigation/node_table.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/cost/wording.h"

namespace onnxscope {
namespace {

enum CostGrouping { CostByModule, CostByNode, CostByOperator };

constexpr int multiplyAddsMeasure = 1;

}  // namespace

CostPanel::CostPanel(Document& document, MarkLayer layer) : document_(document), layer_(std::move(layer)) {
  setAccessibleName("Cost");
  paintAsSurface(this);
  measure_ = new QComboBox;
  measure_->setAccessibleName("Figure on the graph");
  for (const Measure& measure : measures) measure_->addItem(measure.title);
  measure_->setCurrentIndex(multiplyAddsMeasure);
  grouping_ = new QComboBox;
  grouping_->setAccessibleName("Group by");
  grouping_->addItems({"By module", "By node", "By operator"});
  summary_ = plainLabel({}, TextRole::Muted);
  summary_->setWordWrap(false);
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  table_ = new NodeTable(document_, "Costs");
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(12, 6, 12, 4);
  bar->setSpacing(8);
  bar->addWidget(measure_);
  bar->addWidget(grouping_);
  bar->addWidget(summary_, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(table_, 1);
  connect(&document.costs(), &Costs::costChanged, this, [this] {
    if (!isHidden()) refresh();
  });
  connect(grouping_, &QComboBox::currentIndexChanged, this, &CostPanel::showRows);
  connect(measure_, &QComboBox::currentIndexChanged, this, [this] {
    showRows();
    showHeat();
  });
}

void CostPanel::showEvent(QShowEvent*) { refresh(); }

// The graph stays coloured when all the panels are put away to make room for it.
void CostPanel::hideEvent(QHideEvent*) {
  if (isHidden()) layer_.show({});
}

void CostPanel::refresh() {
  if (cost_ != document_.costs().cost()) {
    table_->setRows({}, {}, 0, Qt::AscendingOrder);
    cost_ = document_.costs().cost();
    costs_ = cost_ ? costTableOf(*cost_, *document_.structure()) : CostTable{};
    if (cost_ && costs_.modules.empty() && grouping_->currentIndex() == CostByModule)
      grouping_->setCurrentIndex(CostByNode);
    showRows();
  }
  showHeat();
}

void CostPanel::showRows() {
  if (!cost_) return summary_->setText("Counting…");
  const Measure& chosen = measures[measure_->currentIndex()];
  const std::string sizes = currentSizesText(*cost_, true);
  const QString total = qs(chosen.text(costs_.total) + " in all");
  const bool dependsOnSizes = !sizes.empty() && chosen.amount != &Cost::parameters;
  summary_->setText(dependsOnSizes ? total + ", with " + qs(printable(sizes)) : total);
  std::vector<std::string> remarks = caveatsOf(*cost_);
  if (dependsOnSizes) remarks.insert(remarks.begin(), "With " + sizes + ".");
  summary_->setToolTip(remarks.empty() ? QString() : plainToolTip(qs(joined(remarks, "\n"))));

  const int grouping = grouping_->currentIndex();
  const auto& rows = *std::array{&costs_.families, &costs_.nodes, &costs_.operators}[grouping];
  std::vector<NodeId> nodes;
  std::vector<std::string> modules;
  const layout::StructurePtr structure = document_.structure();
  for (const CostRow& row : rows) {
    nodes.push_back(row.node);
    modules.push_back(row.module < 0 ? "" : structure->modules[row.module].key);
  }
  std::vector<NodeTable::Column> columns{
      {std::array{"Module", "Node", "Operator"}[grouping], 0, [&rows](int row) { return rows[row].name; }},
      {grouping == CostByNode ? "Operator" : "Size", 96, [&rows](int row) { return rows[row].detail; }}};
  for (const Measure& measure : measures) {
    columns.push_back({measure.title, 122, [&rows, &measure](int row) { return measure.text(rows[row].cost); },
                       [&rows, &measure](int row) { return rows[row].cost.*measure.amount; }, true});
  }
  const double all = costs_.total.*chosen.amount;
  columns.push_back(NodeTable::shareColumn(
      [&rows, &chosen, all](int row) { return all > 0 ? rows[row].cost.*chosen.amount / all : 0; }));
  table_->setRows(std::move(nodes), std::move(columns), 2 + measure_->currentIndex(), Qt::DescendingOrder);
  table_->setModules(std::move(modules));
}

void CostPanel::showHeat() {
  if (!cost_) return layer_.show({});
  const Measure& chosen = measures[measure_->currentIndex()];
  std::vector<double> amounts;
  for (const Cost& cost : cost_->nodes) amounts.push_back(cost.*chosen.amount);
  const auto text = [&chosen](double amount) {
    Cost cost;
    cost.*chosen.amount = amount;
    return chosen.text(cost);
  };
  layer_.show(heatMarks(*document_.structure(), amounts, cost_->total.*chosen.amount, text));
}

}  // namespace onnxscope
