#include <QAction>
#include <QDir>
#include <QStandardPaths>
#include <QToolBar>

#include "app/document/document.h"
#include "app/style/theme.h"
#include "app/window/editing/export_dialog.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {
namespace {

QString suggestedPath(const QString& modelPath) {
  const QFileInfo model(modelPath);
  QString stem = model.completeBaseName();
  // A model that was itself exported stays under its name, rather than gaining another ".fixed".
  if (!stem.endsWith(".fixed")) stem += ".fixed";
  // The built-in examples lie in a hidden folder, where nobody would look for the result.
  const bool isExample = modelPath.startsWith(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation));
  const QDir folder = !isExample && QFileInfo(model.absolutePath()).isWritable() ? model.absoluteDir() : QDir::home();
  return folder.filePath(stem + ".onnx");
}

}  // namespace

void addExporting(Workbench& workbench) {
  Document& document = workbench.document();
  const auto lastPath = std::make_shared<QString>();
  QObject::connect(&document, &Document::opened, workbench.window(), [lastPath] { lastPath->clear(); });

  const auto openDialog = [&workbench, &document, lastPath] {
    auto* dialog = new ExportDialog(document, lastPath->isEmpty() ? suggestedPath(document.path()) : *lastPath,
                                    workbench.window());
    QObject::connect(dialog, &QDialog::accepted, dialog, [dialog, lastPath] { *lastPath = dialog->path(); });
    dialog->open();
  };
  QAction* action =
      workbench.addAction(workbench.menu(Workbench::Menu::File), "&Export Model…", QKeySequence::Save, openDialog);
  action->setIcon(icon("document-export"));
  action->setIconText("Export");
  workbench.toolBar()->addAction(action);
}

}  // namespace onnxscope
