#include <QAction>
#include <QToolBar>

#include "app/style/theme.h"
#include "app/window/editing/export_dialog.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {

void addExporting(Workbench& workbench) {
  const auto openDialog = [&workbench] { (new ExportDialog(workbench.document(), workbench.window()))->open(); };
  QAction* action = workbench.addAction("file.export", workbench.menu(Workbench::Menu::File), "&Export Model…",
                                        QKeySequence::Save, openDialog);
  action->setIcon(icon("document-export"));
  action->setIconText("Export");
  workbench.toolBar()->addAction(action);
}

}  // namespace onnxscope
