#include "app/panels/investigation/profile_panel.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QVBoxLayout>

#include "app/document/costs.h"
#include "app/panels/investigation/heat.h"
#include "app/panels/investigation/node_table.h"
#include "app/panels/investigation/sweep_view.h"
#include "app/services/profile.h"
#include "app/style/controls.h"
#include "app/style/text.h"

namespace onnxscope {
namespace {

Marks heatOf(const Profile& profile, const layout::Structure& structure) {
  Marks marks = heatMarks(structure, profile.secondsByNode, profile.kernelSeconds, durationText);
  for (const auto& [node, lead] : profile.fusedInto) marks.badges[node] = "fused";
  return marks;
}

class ProfileView : public QSplitter {
 public:
  ProfileView(Document& document, const AnalysisPtr& analysis, std::shared_ptr<const Profile> profile,
              std::function<void()> again)
      : profile_(std::move(profile)), table_(new NodeTable(document, "Times")) {
    table_->setTextElideMode(Qt::ElideLeft);
    auto* grouping = new QComboBox;
    grouping->setAccessibleName("Group by");
    grouping->addItems({"By node", "By operator"});
    if (!profile_->modules.empty()) grouping->addItem("By module");
    const Timing& timing = profile_->timing;
    QLabel* summary = plainLabel(qs(
        fmt::format("Median {}, 95th percentile {}", durationText(timing.median), durationText(timing.percentile95))));
    summary->setToolTip(plainToolTip(qs(timing.summary() + "\n" + profile_->summary())));
    summary->setMinimumWidth(1);
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(12, 6, 6, 4);
    bar->setSpacing(8);
    bar->addWidget(grouping);
    bar->addWidget(summary, 1);
    bar->addWidget(linkButton("Again", std::move(again)));
    auto* times = new QWidget;
    auto* layout = new QVBoxLayout(times);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    if (profile_->isByNode || profile_->nodes.empty()) {
      QLabel* caveat = plainLabel(qs(profile_->summary()), TextRole::Muted);
      caveat->setContentsMargins(12, 0, 12, 4);
      layout->addWidget(caveat);
    }
    layout->addWidget(table_, 1);
    addWidget(times);
    if (SweepView::hasSymbols(*analysis)) addWidget(new SweepView(document, analysis));
    setHandleWidth(1);
    setSizes({660, 340});
    connect(grouping, &QComboBox::currentIndexChanged, this, &ProfileView::showRows);
    showRows(0);
  }

 private:
  void showRows(int grouping) {
    const auto& rows = *std::array{&profile_->nodes, &profile_->operators, &profile_->families}[grouping];
    std::vector<NodeId> nodes;
    std::vector<std::string> modules;
    for (const ProfileRow& row : rows) {
      nodes.push_back(row.node);
      modules.push_back(row.module);
    }
    const auto seconds = [&rows](int row) { return rows[row].seconds; };
    table_->setRows(
        std::move(nodes),
        {{std::array{"Node", "Operator", "Module"}[grouping], 0, [&rows](int row) { return rows[row].name; }},
         {grouping == 0 ? "Operator" : "Size", 84, [&rows](int row) { return rows[row].detail; }},
         {"Time", 76, [=](int row) { return durationText(seconds(row)); }, seconds, true},
         NodeTable::shareColumn([=, this](int row) { return profile_->shareOf(seconds(row)); })},
        2, Qt::DescendingOrder);
    table_->setModules(std::move(modules));
  }

  std::shared_ptr<const Profile> profile_;
  NodeTable* table_;
};

}  // namespace

ProfilePanel::ProfilePanel(Document& document)
    : JobPanel(document, "Profiling", "A profile shows where a run's time goes, here and as heat on the graph.",
               "Profile a run", [this] { profile(); }) {}

void ProfilePanel::profile() {
  start([this, config = document().providerConfig()](const auto& worker, const Analysis& analysis,
                                                     const NamedData& feeds,
                                                     const Progress& progress) -> Result<Presentation> {
    const Result<RunResult> run = worker->run(analysis.model, feeds, config, profiledRun, progress);
    if (!run) return fail(run.error());
    if (run->failure) return fail("the model fails on these feeds, so it cannot be profiled. Press F5 to see why");
    const Result<Timing> timing = timeRuns(*worker, analysis.model, feeds, config, 0, progress);
    if (!timing) return fail(timing.error());
    const auto times = std::make_shared<Profile>(summariseProfile(analysis.model, analysis.symbolic, *run));
    times->timing = *timing;
    return [this, times, profiled = std::make_shared<const Analysis>(analysis)] {
      document().costs().setProfile(times);
      setMarks(heatOf(*times, *document().structure()));
      return new ProfileView(document(), profiled, times, [this] { profile(); });
    };
  });
}

}  // namespace onnxscope
