#include "app/panels/investigation/reduce_panel.h"
#include "app/window/features/features.h"
#include "app/window/investigation/panel_host.h"

namespace onnxscope {
namespace {

void reduce(Workbench& workbench) {
  showJobPanel<ReducePanel>(workbench, "Reduce", [&] { reduce(workbench); }).reduce(false);
}

}  // namespace

void addReducing(Workbench& workbench) {
  workbench.addAction(workbench.menu(Workbench::Menu::Tools), "&Reduce for a Bug Report", QKeySequence("Ctrl+Alt+R"),
                      [&] { reduce(workbench); });
}

}  // namespace onnxscope
