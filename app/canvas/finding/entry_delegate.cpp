#include "app/canvas/finding/entry_delegate.h"

#include <QPainter>

#include "app/canvas/painting/colours.h"

namespace onnxscope::canvas {

void EntryDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
  const Theme& theme = currentTheme();
  painter->save();
  if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme.tint(theme.accent, 0.16));
  QRect rect = option.rect.adjusted(4, 0, -8, 0);
  if (const QVariant category = index.data(CategoryRole); category.isValid()) {
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    painter->setBrush(Colours(theme).of(static_cast<ops::Category>(category.toInt())).solid);
    painter->drawRoundedRect(QRectF(rect.left(), rect.center().y() - 3, 8, 8), 2.5, 2.5);
    rect.setLeft(rect.left() + 14);
  }
  const QFontMetrics& metrics = option.fontMetrics;
  const QString name = index.data().toString();
  const QString detail = index.data(DetailRole).toString();
  constexpr int gap = 10;
  const int nameRoom = std::max(rect.width() * 3 / 5, rect.width() - metrics.horizontalAdvance(detail) - gap);
  const QString shownName = metrics.elidedText(name, elision_, nameRoom);
  const int detailRoom = rect.width() - metrics.horizontalAdvance(shownName) - gap + 2;
  painter->setPen(theme.text);
  painter->drawText(rect, Qt::AlignVCenter, shownName);
  painter->setPen(theme.muted);
  painter->drawText(rect, Qt::AlignVCenter | Qt::AlignRight, metrics.elidedText(detail, Qt::ElideMiddle, detailRoom));
  painter->restore();
}

}  // namespace onnxscope::canvas
