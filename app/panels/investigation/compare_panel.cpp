#include "app/panels/investigation/compare_panel.h"

#include <QSplitter>
#include <QTabWidget>

#include <cmath>

#include "app/document/sample_set.h"
#include "app/panels/investigation/culprits_view.h"
#include "app/panels/investigation/finding_page.h"
#include "app/panels/investigation/node_table.h"
#include "app/panels/investigation/value_pair_dialog.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "app/widgets/plot.h"
#include "core/base/text.h"
#include "core/feeds/feed_files.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

using ComparisonPtr = std::shared_ptr<const Comparison>;

// A comparison fetches values through its worker.
struct ComparisonWithWorker {
  std::shared_ptr<Worker> worker;
  Comparison comparison;
};

double errorOf(const Difference& difference) {
  return difference.mismatch.empty() ? difference.worstRelative : INFINITY;
}

std::string errorText(const Difference& difference) {
  if (!difference.mismatch.empty()) return "mismatch";
  if (difference.worstRelative == 0) return "0";
  return std::isfinite(difference.worstRelative) ? fmt::format("{:.1e}", difference.worstRelative) : "unequal";
}

// Faint up to the tolerance, and then by orders of magnitude.
Marks heatOf(const Comparison& comparison) {
  Marks marks;
  for (const NodeDifference& node : comparison.nodes) {
    if (errorOf(node.total) == 0) continue;
    const double orders = std::log10(errorOf(node.total) / comparison.tolerance);
    const double heat = node.total.agrees() ? 0.15 + 0.075 * orders : 0.45 + 0.15 * orders;
    if (heat > 0) marks.heat[node.node] = std::min(heat, 1.0);
    if (node.own && !node.own->agrees()) marks.badges[node.node] = "makes error";
  }
  if (comparison.first) marks.badges[comparison.first] = "first to differ";
  return marks;
}

// What the files that were fed hold for inputs that only the other model has.
NamedData furtherFeeds(const Model& other, const FeedPlan& plan) {
  std::set<std::string> paths;
  for (const auto& [input, path] : plan.origins)
    if (path.ends_with(".npz") || path.ends_with(".json")) paths.insert(path);
  NamedData feeds;
  for (const std::string& path : paths) feeds.merge(readFeeds(other, path).value_or(NamedData()));
  std::erase_if(feeds, [&](const auto& feed) { return plan.given.contains(feed.first); });
  return feeds;
}

class ComparisonPage : public FindingPage {
 public:
  ComparisonPage(Document& document, ComparisonPtr comparison, std::function<void(ValueId)> showValue,
                 std::function<void()> blame)
      : FindingPage(document, "Comparison"),
        comparison_(std::move(comparison)),
        showValue_(std::move(showValue)),
        blame_(std::move(blame)) {
    refresh();
  }

 protected:
  QString write() override {
    const Comparison& comparison = *comparison_;
    QStringList links;
    if (comparison.first) links << nodeLink("Go to the node", comparison.first);
    if (const NodeDifference* first = comparison.find(comparison.first))
      links << valueLink("Show side by side", first->value);
    if (comparison.onlyWhenWhole && capabilitiesOf(subject().providerConfig()).hasOptimizer)
      links << link("Blame the optimiser", blame_);
    QString page = headline(comparison.agrees() ? "ok" : "error", comparison.headline());
    if (!links.isEmpty()) page += linkRow(links);
    for (const std::string& line : comparison.explanation()) page += paragraph(line);
    if (!comparison.outputs.empty()) page += "<p class='section'>Outputs</p>";
    for (const auto& [value, difference] : comparison.outputs)
      page += "<p>" + statusImage(difference.agrees() && !difference.isAllNan() ? "ok" : "error") + "&nbsp; " +
              valueLink(html(printable(comparison.model->value(value).name)), value) + ": " +
              styled("muted", html(printable(difference.text()))) + "</p>";
    return page;
  }

 private:
  QString valueLink(const QString& text, ValueId value) {
    return link(text, [this, value] { showValue_(value); });
  }

  ComparisonPtr comparison_;
  std::function<void(ValueId)> showValue_;
  std::function<void()> blame_;
};

class ComparisonView : public QSplitter {
 public:
  ComparisonView(Document& document, ComparisonPtr comparison, std::function<void()> blame)
      : document_(document), comparison_(std::move(comparison)), table_(new NodeTable(document, "Errors")) {
    auto* tabs = new QTabWidget;
    tabs->setAccessibleName("Error by node");
    tabs->addTab(makePlot(), "Plot");
    tabs->addTab(table_, "Table");
    addWidget(new ComparisonPage(document, comparison_, [this](ValueId value) { showValue(value); }, std::move(blame)));
    addWidget(tabs);
    setSizes({350, 450});
    fillTable();
    connect(table_, &NodeTable::activated, this, [this] { showValue(comparison_->nodes[table_->currentRow()].value); });
    connect(&document, &Document::selectionChanged, this, [this] {
      const NodeDifference* node = comparison_->find(document_.selection().node);
      if (node != nullptr && values_ != nullptr && values_->isVisible()) showValue(node->value);
    });
  }

 private:
  void showValue(ValueId value) {
    if (values_ == nullptr) values_ = new ValuePairDialog(document_, comparison_, this);
    values_->showValue(value);
  }

  Plot* makePlot() {
    const std::vector<NodeDifference>& nodes = comparison_->nodes;
    Plot::Series total{"Error"};
    Plot::Series own{.name = "Own error", .colour = &Theme::warning};
    for (size_t i = 0; i < nodes.size(); ++i) {
      const NodeDifference& node = nodes[i];
      // Constants and shape arithmetic are exact, and would pull the line down between every two nodes.
      if (i > 0 && errorOf(node.total) == 0) continue;
      total.x.push_back(static_cast<double>(i + 1));
      total.y.push_back(errorOf(node.total));
      if (!node.own) continue;
      own.x.push_back(total.x.back());
      own.y.push_back(errorOf(*node.own));
    }
    const double tolerance = comparison_->tolerance;
    const Plot::Series limit{"Tolerance",
                             {1, static_cast<double>(std::max<size_t>(nodes.size(), 2))},
                             {tolerance, tolerance},
                             &Theme::muted,
                             true};
    auto* plot = new Plot;
    plot->setAccessibleName("Error along the graph");
    plot->setLogarithmic(true);
    const QString points = comparison_->modules ? "Outputs of modules" : "Nodes";
    plot->setAxisTitles(points + ", in the order in which they ran", "Relative error");
    const auto rowOf = [x = total.x](int point) { return static_cast<int>(x[point]) - 1; };
    plot->setLines({total, own, limit}, [&nodes, rowOf, this](int point) {
      const NodeDifference& node = nodes[rowOf(point)];
      return qs(printable(comparison_->model->displayName(node.node)) + '\n' + printable(node.total.text()));
    });
    connect(plot, &Plot::pointClicked, this, [rowOf, this](int point) { table_->chooseRow(rowOf(point)); });
    return plot;
  }

  void fillTable() {
    const std::vector<NodeDifference>& nodes = comparison_->nodes;
    const Model& model = *comparison_->model;
    std::vector<NodeId> ids;
    for (const NodeDifference& node : nodes) ids.push_back(node.node);
    table_->setRows(std::move(ids),
                    {{"Node", 0, [&](int i) { return model.displayName(nodes[i].node); }, [](int i) { return i; }},
                     {"Error", 78, [&](int i) { return errorText(nodes[i].total); },
                      [&](int i) { return errorOf(nodes[i].total); }, true},
                     {"Own", 78, [&](int i) { return nodes[i].own ? errorText(*nodes[i].own) : "unknown"; },
                      [&](int i) { return nodes[i].own ? errorOf(*nodes[i].own) : -1; }, true},
                     {"Finding", 124, [&](int i) { return std::string(nodes[i].verdict()); }}},
                    0, Qt::AscendingOrder);
  }

  Document& document_;
  ComparisonPtr comparison_;
  NodeTable* table_;
  ValuePairDialog* values_ = nullptr;
};

}  // namespace

ComparePanel::ComparePanel(Document& document, std::function<void()> begin, std::function<void()> blame)
    : JobPanel(document, "Comparing",
               "Compare this model with another provider, another model or saved outputs to find the first node that "
               "differs.",
               "Compare…", std::move(begin)),
      blame_(std::move(blame)) {
  connect(&SampleSet::of(document), &SampleSet::changed, this, &ComparePanel::clear);
  connect(&document, &Document::modelChanged, this, &ComparePanel::followEdit);
  connect(&document, &Document::opened, this, [this] {
    original_ = {};
    followed_.reset();
  });
}

ComparePanel* ComparePanel::in(const QWidget& window) {
  return dynamic_cast<ComparePanel*>(window.findChild<QStackedWidget*>("Compare"));
}

void ComparePanel::followEdit() {
  if (!followed_ || isHidden()) return;
  followed_->referenceConfig = document().providerConfig();
  const CompareRequest request = *followed_;
  const std::optional<ModelAccuracy> earlier = lastAccuracy_;
  compare(request, {});
  followed_ = request;
  lastAccuracy_ = earlier;
}

QWidget* ComparePanel::present(const CompareRequest& request, const ComparisonPtr& comparison) {
  const bool isOfOpenModel = comparison->model == document().model();
  if (!comparison->culprits) {
    auto* view = new ComparisonView(document(), comparison, blame_);
    setMarks(heatOf(*comparison));
    if (comparison->first && isOfOpenModel) document().reveal({.node = comparison->first});
    return view;
  }
  auto* view = new CulpritsView(document(), comparison, std::exchange(lastAccuracy_, comparison->accuracy));
  if (isOfOpenModel) {
    original_ = comparison->culprits->original;
    followed_ = {.referenceModel = original_.model,
                 .isEditOfReference = request.isEditOfReference,
                 .referenceFeeds = request.referenceFeeds,
                 .tolerance = request.tolerance};
  }
  setMarks(view->marks());
  view->chooseWorst();
  return view;
}

void ComparePanel::compare(CompareRequest request, std::string otherModel) {
  followed_.reset();
  lastAccuracy_.reset();
  request.config = document().providerConfig();
  // The samples are known once the first has been fed.
  document().whenAnalysed(this, [this, request, otherModel](const AnalysisPtr&) mutable {
    if (request.savedOutputs.empty()) request.samples = SampleSet::of(document()).samples();
    usesSamples_ = !request.samples.empty();
    startComparing(request, otherModel);
  });
}

void ComparePanel::startComparing(const CompareRequest& request, const std::string& otherModel) {
  start([this, request, otherModel](const auto& worker, const Analysis& analysis, const NamedData&,
                                    const Progress& progress) -> Result<Presentation> {
    CompareRequest filled = request;
    filled.model = analysis.model;
    filled.feeds = withoutUnknownFeeds(analysis.plan, *analysis.model);
    if (!otherModel.empty()) {
      const Result<ModelPtr> other = loadModel(otherModel, {}, progress);
      if (!other) return fail(other.error());
      filled.referenceModel = *other;
      filled.referenceFeeds = furtherFeeds(**other, filled.feeds);
    }
    Result<Comparison> result = compareRuns(*worker, filled, progress);
    if (!result) return fail(result.error());
    const auto held = std::make_shared<ComparisonWithWorker>(ComparisonWithWorker{worker, std::move(*result)});
    return [this, filled, comparison = ComparisonPtr(held, &held->comparison)] { return present(filled, comparison); };
  });
}

}  // namespace onnxscope
