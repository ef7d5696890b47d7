#include "app/window/rail.h"

#include <QPainter>

#include "app/style/theme.h"

namespace onnxscope {

Rail::Rail(const QString& text, Qt::Edge edge) : edge_(edge) {
  setText(text);
  setAttribute(Qt::WA_Hover);
  setFocusPolicy(Qt::NoFocus);
  setCursor(Qt::PointingHandCursor);
  setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Expanding);
}

QSize Rail::sizeHint() const { return {fontMetrics().height() + 6, 0}; }

void Rail::paintEvent(QPaintEvent*) {
  constexpr int iconSize = 10;
  constexpr int textTop = 32;
  const Theme& theme = currentTheme();
  const bool isLeft = edge_ == Qt::LeftEdge;
  QPainter painter(this);
  painter.fillRect(rect(), underMouse() ? theme.tint(theme.accent) : theme.window);
  painter.fillRect(isLeft ? width() - 1 : 0, 0, 1, height(), theme.border);
  // Everything is drawn a quarter turn clockwise, so that the text reads downwards.
  painter.translate(width(), 0);
  painter.rotate(90);
  onnxscope::icon(isLeft ? "chevron-up" : "chevron-down", &Theme::muted)
      .paint(&painter, QRect(12, (width() - iconSize) / 2, iconSize, iconSize));
  painter.setPen(underMouse() ? theme.text : theme.muted);
  painter.drawText(QRect(textTop, 0, height() - textTop, width()), Qt::AlignLeft | Qt::AlignVCenter, text());
}

}  // namespace onnxscope
