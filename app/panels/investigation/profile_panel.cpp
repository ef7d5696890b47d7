#include "app/panels/investigation/profile_panel.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QVBoxLayout>

#include <cmath>

#include "app/panels/investigation/node_table.h"
#include "app/services/profile.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "app/widgets/plot.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

constexpr size_t mostBars = 40;

Marks heatOf(const Profile& profile) {
  Marks marks;
  for (const ProfileRow& row : profile.nodes) {
    if (!row.node || row.seconds <= 0) continue;
    // The root keeps the second rank visible beside one node that takes most of the time.
    marks.heat[row.node] = std::sqrt(row.seconds / profile.nodes.front().seconds);
    marks.badges[row.node] = durationText(row.seconds);
  }
  for (const auto& [node, lead] : profile.fusedInto) marks.badges[node] = "fused";
  return marks;
}

class ProfileView : public QWidget {
 public:
  ProfileView(Document& document, Profile profile, std::function<void()> again)
      : profile_(std::move(profile)), table_(new NodeTable(document, "Times")), plot_(new Plot) {
    auto* grouping = new QComboBox;
    grouping->setAccessibleName("Group by");
    grouping->addItems({"By node", "By operator"});
    if (!profile_.modules.empty()) grouping->addItem("By module");
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(12, 6, 12, 6);
    bar->setSpacing(12);
    bar->addWidget(grouping);
    bar->addWidget(plainLabel(qs(profile_.summary())), 1);
    bar->addWidget(linkButton("Profile again", std::move(again)));
    plot_->setAccessibleName("Plot of the times");
    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(plot_);
    splitter->setSizes({520, 280});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(splitter, 1);
    connect(grouping, &QComboBox::currentIndexChanged, this, &ProfileView::showRows);
    connect(plot_, &Plot::pointClicked, table_, &NodeTable::chooseRow);
    showRows(0);
  }

 private:
  void showRows(int grouping) {
    const auto& rows = *std::array{&profile_.nodes, &profile_.operators, &profile_.modules}[grouping];
    const QString subject = std::array{"Node", "Operator", "Module"}[grouping];
    std::vector<NodeId> nodes;
    Plot::Series bars;
    for (const ProfileRow& row : rows) {
      nodes.push_back(row.node);
      if (nodes.size() > mostBars) continue;
      bars.x.push_back(static_cast<double>(nodes.size()));
      bars.y.push_back(row.seconds * 1e3);
    }
    const auto seconds = [&rows](int row) { return rows[row].seconds; };
    const auto share = [=, this](int row) { return fmt::format("{:.1f}%", 100 * profile_.shareOf(seconds(row))); };
    table_->setRows(
        std::move(nodes),
        {{subject, 0, [&rows](int row) { return rows[row].name; }},
         {grouping == 0 ? "Operator" : "Size", grouping == 0 ? 140 : 90, [&rows](int row) { return rows[row].detail; }},
         {"Time", 84, [=](int row) { return durationText(seconds(row)); }, seconds, true},
         {"Share", 72, share, seconds, true}},
        2, Qt::DescendingOrder);
    plot_->setBars(std::move(bars), 1,
                   [&rows](int row) { return qs(printable(rows[row].name) + '\n' + durationText(rows[row].seconds)); });
    plot_->setAxisTitles(subject + "s, slowest first", "ms");
  }

  Profile profile_;
  NodeTable* table_;
  Plot* plot_;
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
    return [this, times = summariseProfile(analysis.model, analysis.symbolic, *run)] {
      setMarks(heatOf(times));
      return new ProfileView(document(), times, [this] { profile(); });
    };
  });
}

}  // namespace onnxscope
