#include <QMenu>
#include <QToolBar>
#include <QUndoStack>

#include "app/document/document.h"
#include "app/style/actions.h"
#include "app/style/theme.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {

void addUndo(Workbench& workbench) {
  QMenu* menu = workbench.menu(Workbench::Menu::Edit);
  const auto add = [&](const QString& id, QAction* action, const QString& name, const QList<QKeySequence>& shortcuts) {
    withId(id, action);
    action->setIconText(name);
    action->setIcon(icon("edit-" + name.toLower()));
    action->setShortcuts(shortcuts);
    // The text holds names from the model, and would become the tooltip.
    action->setToolTip(name + " (" + shortcuts.front().toString() + ")");
    action->setPriority(QAction::LowPriority);
    menu->addAction(action);
    workbench.toolBar()->addAction(action);
  };
  QUndoStack* stack = workbench.document().undoStack();
  add("edit.undo", stack->createUndoAction(workbench.window(), "&Undo"), "Undo", {QKeySequence("Ctrl+Z")});
  add("edit.redo", stack->createRedoAction(workbench.window(), "&Redo"), "Redo",
      {QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  menu->addSeparator();
}

}  // namespace onnxscope
