#include <QAction>
#include <QToolBar>

#include "app/document/document.h"
#include "app/panels/outputs_panel.h"
#include "app/style/theme.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {

void addRunning(Workbench& workbench) {
  Document& document = workbench.document();
  QMenu* menu = workbench.menu(Workbench::Menu::Run);
  QAction* run = workbench.addAction(
      "run.whole", menu, "&Run", Qt::Key_F5, [&document] { document.run(); },
      [&document] { return !document.isRunning(); });
  run->setIcon(icon("media-playback-start", &Theme::success));
  workbench.toolBar()->addAction(run);

  auto* outputs = new OutputsPanel(document);
  workbench.addPanel(outputs, "Outputs");
  QObject::connect(&document, &Document::runChanged, outputs, [&workbench, &document, outputs] {
    const DiagnosedRunPtr last = document.lastRun();
    if (last && !last->result.isOnlyBuilt && !hasError(last->diagnostics)) workbench.showPanel(outputs);
  });
}

}  // namespace onnxscope
