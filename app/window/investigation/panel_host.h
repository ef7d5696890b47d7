#pragma once

#include "app/panels/investigation/job_panel.h"
#include "app/window/workbench.h"

namespace onnxscope {

// Gives the panel a tab, and lets it colour the graph.
void addJobPanel(Workbench& workbench, JobPanel* panel, const QString& title);

// Shows the panel of that title. It is made from the arguments, and gets its tab, when it is first wanted.
template <class Panel, class... Arguments>
Panel& showJobPanel(Workbench& workbench, const QString& title, Arguments... arguments) {
  auto* panel = static_cast<Panel*>(workbench.window()->findChild<QStackedWidget*>(title));
  if (panel == nullptr) addJobPanel(workbench, panel = new Panel(workbench.document(), arguments...), title);
  workbench.showPanel(panel);
  return *panel;
}

}  // namespace onnxscope
