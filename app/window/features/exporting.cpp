#include <QAction>
#include <QToolBar>

#include "app/document/document.h"
#include "app/style/theme.h"
#include "app/widgets/file_prompt.h"
#include "app/window/editing/export_dialog.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/model/own_files.h"

namespace onnxscope {
namespace {

Result<> checkSpare(const Document& document, const QString& path, MayReplace mayReplace) {
  ProtectedFiles files;
  if (document.originalModel()) files.addDataOf(*document.originalModel());
  if (mayReplace != MayReplace::Model) files.add(document.path().toStdString(), "the model");
  if (mayReplace != MayReplace::Feeds)
    for (const auto& [input, origin] : document.feedPlan().origins) files.add(origin, "a feed");
  return files.checkMayWrite(path.toStdString());
}

}  // namespace

void addExporting(Workbench& workbench) {
  setSaveGuard(workbench.window(), std::bind_front(checkSpare, std::cref(workbench.document())));
  const auto openDialog = [&workbench] { (new ExportDialog(workbench.document(), workbench.window()))->open(); };
  QAction* action = workbench.addAction("file.export", workbench.menu(Workbench::Menu::File), "&Export Model…",
                                        QKeySequence::Save, openDialog);
  action->setIcon(icon("document-export"));
  action->setIconText("Export");
  workbench.toolBar()->addAction(action);
}

}  // namespace onnxscope
