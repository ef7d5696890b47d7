#include "app/window/investigation/panel_host.h"

#include "app/canvas/graph_view.h"

namespace onnxscope {

void addJobPanel(Workbench& workbench, JobPanel* panel, const QString& title) {
  panel->setObjectName(title);
  workbench.addPanel(panel, title);
  // Other features have badges too, so it takes away only its own.
  panel->setPainter([view = &workbench.graphView(), shown = Marks()](const Marks& readings) mutable {
    Marks marks = view->marks();
    for (const auto& [node, badge] : shown.badges) marks.badges.erase(node);
    for (const auto& [node, badge] : readings.badges) marks.badges[node] = badge;
    marks.heat = readings.heat;
    shown = readings;
    view->setMarks(std::move(marks));
  });
}

}  // namespace onnxscope
