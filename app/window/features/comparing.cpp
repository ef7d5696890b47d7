#include "app/panels/investigation/blame_panel.h"
#include "app/panels/investigation/compare_panel.h"
#include "app/window/features/features.h"
#include "app/window/investigation/compare_dialog.h"
#include "app/window/investigation/panel_host.h"

namespace onnxscope {
namespace {

void blame(Workbench& workbench) {
  showJobPanel<BlamePanel>(workbench, "Blame", [&] { blame(workbench); }).blame();
}

void compare(Workbench& workbench) {
  const auto chosen = [&](CompareRequest request, std::string otherModel) {
    showJobPanel<ComparePanel>(
        workbench, "Compare", [&] { compare(workbench); }, [&] { blame(workbench); })
        .compare(std::move(request), std::move(otherModel));
  };
  (new CompareDialog(workbench.document(), workbench.window(), chosen))->open();
}

}  // namespace

void addComparing(Workbench& workbench) {
  QMenu* menu = workbench.menu(Workbench::Menu::Tools);
  workbench.addAction(menu, "&Compare…", QKeySequence("Ctrl+Alt+C"), [&] { compare(workbench); });
  workbench.addAction(menu, "&Blame the Optimiser", QKeySequence("Ctrl+Alt+B"), [&] { blame(workbench); });
}

}  // namespace onnxscope
