#include "app/panels/investigation/culprits_view.h"

#include <QLabel>
#include <QPushButton>
#include <QTabWidget>
#include <QVBoxLayout>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/document/document.h"
#include "app/document/sample_set.h"
#include "app/panels/investigation/finding_page.h"
#include "app/panels/investigation/node_table.h"
#include "app/panels/investigation/value_pair_dialog.h"
#include "app/services/keep_in_float.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "app/widgets/plot.h"
#include "app/widgets/range_histogram.h"
#include "core/base/text.h"
#include "core/layout/structure.h"

namespace onnxscope {
namespace {

double noiseOf(const Culprit& culprit) { return std::pow(10, -culprit.snrDb / 10); }

class AccuracyPage : public FindingPage {
 public:
  AccuracyPage(Document& document, std::shared_ptr<const Comparison> comparison, std::optional<ModelAccuracy> earlier)
      : FindingPage(document, "Accuracy"), comparison_(std::move(comparison)), earlier_(std::move(earlier)) {
    setMinimumWidth(296);
    refresh();
  }

 protected:
  QString write() override {
    const Comparison& comparison = *comparison_;
    QString page = figures() + linkRow(links());
    page += "<p>" +
            styled("muted",
                   html(printable(fmt::format("{} against {}.", comparison.actualName, comparison.referenceName)))) +
            "</p>";
    for (const std::string& line : comparison.explanation()) page += paragraph(line);
    return page;
  }

 private:
  QString figures() const {
    const QString cell = "<td style='padding: 0 12px 0 0; white-space: nowrap'>";
    QString values;
    QString captions;
    const auto add = [&](const QString& caption, const std::function<std::string(const ModelAccuracy&)>& text) {
      const std::string now = text(*comparison_->accuracy);
      if (now.empty()) return;
      const bool hasChanged = earlier_ && text(*earlier_) != now;
      values += cell + styled("title", html(now)) + "</td>";
      captions += cell + styled("muted", caption + (hasChanged ? "<br>was " + html(text(*earlier_)) : "")) + "</td>";
    };
    add("signal to noise", [](const ModelAccuracy& accuracy) { return decibelText(accuracy.snrDb()); });
    add("cosine", [](const ModelAccuracy& accuracy) { return cosineText(accuracy.cosine()); });
    add("same top class", [](const ModelAccuracy& accuracy) {
      return accuracy.topClassAgreement() ? shareText(*accuracy.topClassAgreement()) : "";
    });
    return "<table><tr>" + values + "</tr><tr>" + captions + "</tr></table>";
  }

  QStringList links() {
    QStringList links;
    if (comparison_->model == subject().model() && !comparison_->culprits->ranked.empty())
      links << actionLink("Restore accuracy…", "edit.restore-accuracy");
    if (comparison_->samples.size() > 1)
      links << link("Feed the worst sample",
                    [this] { SampleSet::of(subject()).select(comparison_->accuracy->worstSample()); });
    links << link("Show side by side", [this] {
      if (values_ == nullptr) values_ = new ValuePairDialog(subject(), comparison_, this);
      values_->showValue(comparison_->model->findValue(comparison_->accuracy->worst().name));
    });
    for (QString& text : links) text = "<nobr>" + text + "</nobr>";
    return links;
  }

  std::shared_ptr<const Comparison> comparison_;
  std::optional<ModelAccuracy> earlier_;
  ValuePairDialog* values_ = nullptr;
};

// In a narrow panel, the names get the room of the later columns.
class CulpritTable : public NodeTable {
 public:
  explicit CulpritTable(Document& document) : NodeTable(document, "Culprits") { setMinimumWidth(230); }

 protected:
  void resizeEvent(QResizeEvent* event) override {
    NodeTable::resizeEvent(event);
    setColumnHidden(2, width() < 400);
    setColumnHidden(3, width() < 590);
  }
};

class CulpritDetail : public QWidget {
 public:
  // Without `keep`, there is no button.
  explicit CulpritDetail(const std::function<void()>& keep)
      : title_(plainLabel({}, TextRole::Heading)), why_(plainLabel({})), histogram_(new RangeHistogram) {
    setAccessibleName("Culprit");
    setMinimumWidth(240);
    paintAsSurface(this);
    auto* top = new QHBoxLayout;
    top->addWidget(title_, 1);
    if (keep) top->addWidget(primaryButton("Keep in Float", keep), 0, Qt::AlignTop);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 8, 12, 6);
    layout->setSpacing(4);
    layout->addLayout(top);
    layout->addWidget(why_);
    layout->addWidget(histogram_, 1);
  }

  void describe(const Culprit& culprit) {
    QString title = culprit.profile ? qs(reasonText(culprit.reason)) : "little harm";
    title[0] = title[0].toUpper();
    title_->setText(title);
    why_->setText(culprit.profile ? qs(culprit.why) : "Only the values of the most harmful tensors were looked at.");
    histogram_->setProfile(culprit.profile);
  }

 private:
  QLabel* title_;
  QLabel* why_;
  RangeHistogram* histogram_;
};

}  // namespace

CulpritsView::CulpritsView(Document& document, std::shared_ptr<const Comparison> comparison,
                           std::optional<ModelAccuracy> earlier)
    : document_(document),
      comparison_(std::move(comparison)),
      ranked_(comparison_->culprits->ranked),
      showsConverted_(comparison_->model == document.model()),
      table_(new CulpritTable(document)) {
  setChildrenCollapsible(false);
  addWidget(new AccuracyPage(document, comparison_, std::move(earlier)));
  auto* tabs = new QTabWidget;
  tabs->setAccessibleName("Harm by tensor");
  tabs->addTab(table_, "Culprits");
  tabs->addTab(makePlot(), "Plot");
  addWidget(tabs);
  if (ranked_.empty()) {
    tabs->hide();
    return;
  }
  const auto keep = [this] {
    const int row = std::max(table_->currentRow(), 0);
    document_.apply(keepCulpritsInFloat({ranked_[row]}, comparison_->culprits->original));
  };
  auto* detail = new CulpritDetail(showsConverted_ ? keep : std::function<void()>());
  addWidget(detail);
  setSizes({320, 660, 340});
  fillTable();
  detail->describe(ranked_.front());
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, detail, [this, detail] {
    // The button acts on the worst while no row is chosen.
    detail->describe(ranked_[std::max(table_->currentRow(), 0)]);
  });
}

NodeId CulpritsView::nodeOf(const Culprit& culprit) const {
  return showsConverted_ ? culprit.node : culprit.originalNode;
}

void CulpritsView::chooseWorst() {
  if (!ranked_.empty()) table_->chooseRow(0);
}

void CulpritsView::fillTable() {
  std::vector<NodeId> nodes;
  for (const Culprit& culprit : ranked_) nodes.push_back(nodeOf(culprit));
  // PyTorch ends every activation's name alike. It numbers weights, so their node says more than their name.
  const auto name = [this](int i) {
    const Culprit& culprit = ranked_[i];
    if (!culprit.isWeight || !culprit.node) return culprit.tensor.substr(0, culprit.tensor.rfind("_output_0"));
    return fmt::format("{}, {}", comparison_->model->displayName(culprit.node), culprit.tensor);
  };
  table_->setRows(
      std::move(nodes),
      {{"Tensor", 0, name},
       {"Alone", 88, [this](int i) { return decibelText(ranked_[i].snrDb); }, [](int i) { return i; }, true},
       {"Kind", 82, [this](int i) { return ranked_[i].isWeight ? "weight" : "activation"; }},
       {"Why", 206, [this](int i) { return std::string(reasonText(ranked_[i].reason)); }}},
      1, Qt::AscendingOrder);
}

QWidget* CulpritsView::makePlot() {
  std::vector<int> rows(ranked_.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [this](int row) { return ranked_[row].position; });
  // NaN and exact values would flatten the rest.
  const auto drawn = [](double snrDb) { return std::clamp(snrDb, -20.0, 120.0); };
  Plot::Series harm{"Outputs, with one rounding"};
  Plot::Series total{.name = "Tensors, with all", .colour = &Theme::warning};
  for (const int row : rows) {
    const Culprit& culprit = ranked_[row];
    harm.x.push_back(static_cast<double>(culprit.position + 1));
    harm.y.push_back(drawn(culprit.snrDb));
    if (!culprit.totalSnrDb) continue;
    total.x.push_back(harm.x.back());
    total.y.push_back(drawn(*culprit.totalSnrDb));
  }
  auto* plot = new Plot;
  plot->setAccessibleName("Signal to noise along the graph");
  plot->setAxisTitles("Rounded tensors, in the order of the graph", "dB");
  plot->setLines({harm, total}, [this, rows](int point) {
    const Culprit& culprit = ranked_[rows[point]];
    return qs(printable(culprit.tensor) + '\n' + decibelText(culprit.snrDb));
  });
  connect(plot, &Plot::pointClicked, this, [this, rows](int point) { table_->chooseRow(rows[point]); });
  return plot;
}

Marks CulpritsView::marks() const {
  const auto structure = document_.structure();
  std::map<NodeId, double> ofNodes;
  std::vector<double> ofModules(structure->modules.size());
  for (const Culprit& culprit : ranked_) {
    const NodeId node = nodeOf(culprit);
    if (!node) continue;
    ofNodes[node] += noiseOf(culprit);
    for (int module = structure->moduleOfNode[node.index]; module >= 0; module = structure->modules[module].parent)
      ofModules[module] += noiseOf(culprit);
  }
  // The worst is the hottest, unless even that is harmless. The scale ends at a thousandth of its noise.
  constexpr double harmlessDb = 40;
  constexpr double rangeDb = 30;
  const double hottestDb = ranked_.empty() ? 0 : std::clamp(ranked_.front().snrDb, 0.0, harmlessDb);
  const auto decibels = [](double noise) { return SignalAndNoise{.signal = 1, .noise = noise}.decibels(); };
  const auto heatOf = [&](double noise) { return std::min(1 - (decibels(noise) - hottestDb) / rangeDb, 1.0); };
  Marks marks;
  for (const auto& [node, noise] : ofNodes) {
    if (heatOf(noise) <= 0) continue;
    marks.heat[node] = heatOf(noise);
    marks.badges[node] = decibelText(decibels(noise));
  }
  for (size_t module = 0; module < ofModules.size(); ++module) {
    if (heatOf(ofModules[module]) <= 0) continue;
    marks.moduleHeat[structure->modules[module].key] = heatOf(ofModules[module]);
    marks.moduleBadges[structure->modules[module].key] = decibelText(decibels(ofModules[module]));
  }
  return marks;
}

}  // namespace onnxscope
