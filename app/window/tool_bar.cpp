#include "app/window/tool_bar.h"

#include <QComboBox>
#include <QResizeEvent>

namespace onnxscope {

ToolBar::ToolBar() : QToolBar("Toolbar") {
  setMovable(false);
  setIconSize({22, 22});
  setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
}

// With room for the button that stepping adds, so that its coming moves no other out of reach.
bool ToolBar::fits() const {
  constexpr int spacing = 3;
  const int spare = toolButtonStyle() == Qt::ToolButtonIconOnly ? 60 : 130;
  int needed = spare;
  for (QAction* action : actions()) {
    if (action->isVisible()) needed += std::max(widgetForAction(action)->sizeHint().width(), 0) + spacing;
  }
  return needed <= width();
}

void ToolBar::resizeEvent(QResizeEvent* event) {
  QToolBar::resizeEvent(event);
  if (event->size().width() == event->oldSize().width()) return;
  QList<QAction*> boxes = actions();
  boxes.removeIf([this](QAction* action) { return qobject_cast<QComboBox*>(widgetForAction(action)) == nullptr; });
  for (QAction* box : boxes) box->setVisible(true);
  setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  if (!fits()) setToolButtonStyle(Qt::ToolButtonIconOnly);
  while (!fits() && !boxes.isEmpty()) boxes.takeLast()->setVisible(false);
}

}  // namespace onnxscope
