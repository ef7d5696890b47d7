#include "app/panels/investigation/profile_panel.h"
#include "app/window/features/features.h"
#include "app/window/investigation/panel_host.h"

namespace onnxscope {
namespace {

void profile(Workbench& workbench) {
  showJobPanel<ProfilePanel>(workbench, "Profile", [&] { profile(workbench); }).profile();
}

}  // namespace

void addProfiling(Workbench& workbench) {
  addJobPanel(workbench, new ProfilePanel(workbench.document(), [&] { profile(workbench); }), "Profile");
  workbench.addAction(workbench.menu(Workbench::Menu::Tools), "&Profile", QKeySequence("Ctrl+Alt+P"),
                      [&] { profile(workbench); });
}

}  // namespace onnxscope
