#include "app/window/features/investigating.h"

#include "app/canvas/graph_view.h"
#include "app/panels/investigation/blame_panel.h"
#include "app/panels/investigation/compare_dialog.h"
#include "app/panels/investigation/compare_panel.h"
#include "app/panels/investigation/cost_panel.h"
#include "app/panels/investigation/profile_panel.h"
#include "app/panels/investigation/reduce_panel.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {
namespace {

// Shows the panel of that title. It is made from the arguments, and gets its tab, when it is first wanted.
template <class Panel, class... Arguments>
Panel& showJobPanel(Workbench& workbench, const QString& title, Arguments... arguments) {
  auto* panel = static_cast<Panel*>(workbench.window()->findChild<QStackedWidget*>(title));
  if (panel == nullptr) {
    panel = new Panel(workbench.document(), arguments...);
    panel->setObjectName(title);
    panel->setMarkLayer(workbench.graphView().addMarkLayer());
    workbench.addPanel(panel, title);
  }
  workbench.showPanel(panel);
  return *panel;
}

void blame(Workbench& workbench) { showJobPanel<BlamePanel>(workbench, "Blame").blame(); }
void profile(Workbench& workbench) { showJobPanel<ProfilePanel>(workbench, "Profile").profile(); }
void reduce(Workbench& workbench) { showJobPanel<ReducePanel>(workbench, "Reduce").reduce(false); }

void showCost(Workbench& workbench) {
  QWidget* panel = workbench.window()->findChild<QWidget*>("Cost");
  if (panel == nullptr) {
    panel = new CostPanel(workbench.document(), workbench.graphView().addMarkLayer());
    panel->setObjectName("Cost");
    workbench.addPanel(panel, "Cost");
  }
  workbench.showPanel(panel);
}

void compare(Workbench& workbench) {
  const auto chosen = [&](CompareRequest request, std::string otherModel) {
    startComparison(workbench, std::move(request), std::move(otherModel));
  };
  (new CompareDialog(workbench.document(), workbench.window(), chosen))->open();
}

}  // namespace

void startComparison(Workbench& workbench, CompareRequest request, std::string otherModel) {
  showJobPanel<ComparePanel>(
      workbench, "Compare", [&] { compare(workbench); }, [&] { blame(workbench); })
      .compare(std::move(request), std::move(otherModel));
}

void addInvestigating(Workbench& workbench) {
  const auto add = [&](const char* id, const QString& text, const char* shortcut, void (*start)(Workbench&)) {
    workbench.addAction(id, workbench.menu(Workbench::Menu::Tools), text, QKeySequence(shortcut),
                        [&workbench, start] { start(workbench); });
  };
  add("tools.compare", "&Compare…", "Ctrl+Alt+C", compare);
  add("tools.blame", "&Blame the Optimiser", "Ctrl+Alt+B", blame);
  add("tools.cost", "Cos&t", "Ctrl+Alt+K", showCost);
  add("tools.profile", "&Profile", "Ctrl+Alt+P", profile);
  add("tools.reduce", "&Reduce for a Bug Report", "Ctrl+Alt+R", reduce);
}

}  // namespace onnxscope
