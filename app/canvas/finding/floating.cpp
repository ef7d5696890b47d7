#include "app/canvas/finding/floating.h"

#include <QAction>
#include <QPainter>
#include <QToolButton>

#include "app/style/theme.h"

namespace onnxscope::canvas {

Floating::Floating(const QString& name, QWidget* parent) : QWidget(parent) {
  setAccessibleName(name);
  setAttribute(Qt::WA_NoMousePropagation);
  setCursor(Qt::ArrowCursor);
}

void Floating::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(currentTheme().border);
  painter.setBrush(currentTheme().surface);
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
}

QToolButton* buttonFor(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setAccessibleName(action->iconText());
  button->setFocusPolicy(Qt::TabFocus);
  return button;
}

}  // namespace onnxscope::canvas
