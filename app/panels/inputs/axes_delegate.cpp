#include "app/panels/inputs/axes_delegate.h"

#include <QLineEdit>
#include <QPainter>

#include "app/panels/inputs/axes_tree.h"
#include "app/style/theme.h"

namespace onnxscope {
namespace {

constexpr int shortestOrigin = 52;

QRect fieldRect(const QRect& cell, int column) { return cell.adjusted(0, 1, column == AxesTree::Size ? -10 : -4, -2); }

void drawElided(QPainter& painter, const QRect& rect, Qt::Alignment side, const QString& text, const QColor& colour) {
  // The middle of "past_length + length" is what tells it from its terms.
  const Qt::TextElideMode mode = text.contains(" + ") ? Qt::ElideLeft : Qt::ElideMiddle;
  painter.setPen(colour);
  painter.drawText(rect, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine,
                   painter.fontMetrics().elidedText(text, mode, rect.width()));
}

void paintField(QPainter& painter, const QStyleOptionViewItem& option, const QModelIndex& cell) {
  const Theme& theme = currentTheme();
  const auto tone = static_cast<AxesTree::Tone>(cell.data(AxesTree::ToneRole).toInt());
  const bool editable = cell.data(AxesTree::EditableRole).toBool();
  const bool failed = tone == AxesTree::Tone::Failure;
  const QRect field = fieldRect(option.rect, cell.column());

  QColor outline = editable ? theme.border : QColor(Qt::transparent);
  if (editable && option.state.testFlag(QStyle::State_MouseOver)) outline = theme.tint(theme.text, 0.3);
  if (option.state.testFlag(QStyle::State_HasFocus)) outline = theme.accent;
  painter.setPen(outline);
  painter.setBrush(failed ? theme.tint(theme.failure) : editable ? theme.surface : theme.tint(theme.text, 0.045));
  painter.drawRoundedRect(QRectF(field).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);

  QFont font = option.font;
  if (failed) font.setWeight(QFont::DemiBold);
  painter.setFont(font);
  const QColor ink = failed ? theme.failure : tone == AxesTree::Tone::Muted ? theme.muted : theme.text;
  QRect room = field.adjusted(7, 0, -7, 0);
  // A short name that merely starts the long one needs no explaining.
  const QString shortName = cell.data(AxesTree::ShortNameRole).toString();
  if (!cell.data().toString().startsWith(shortName)) {
    const int width = std::min(painter.fontMetrics().horizontalAdvance(shortName) + 2, room.width() / 2);
    drawElided(painter, room.adjusted(room.width() - width, 0, 0, 0), Qt::AlignRight, shortName, theme.muted);
    room.setRight(room.right() - width - 4);
  }
  drawElided(painter, room, cell.column() == AxesTree::Size ? Qt::AlignRight : Qt::AlignLeft, cell.data().toString(),
             ink);
}

}  // namespace

AxesDelegate::AxesDelegate(AxesTree& tree) : QStyledItemDelegate(&tree), tree_(tree) {}

void AxesDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const {
  painter->save();
  painter->setRenderHint(QPainter::Antialiasing);
  painter->setFont(option.font);
  if (!cell.parent().isValid()) {
    paintHeader(*painter, option, cell);
  } else if (cell.column() == AxesTree::Label) {
    drawElided(*painter, option.rect.adjusted(0, 0, -8, -1), Qt::AlignRight, cell.data().toString(),
               currentTheme().muted);
  } else if (cell.column() == AxesTree::Name ||
             !cell.siblingAtColumn(AxesTree::Name).data(AxesTree::ValuesRole).toBool()) {
    paintField(*painter, option, cell);
  }
  painter->restore();
}

void AxesDelegate::paintHeader(QPainter& painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const {
  const Theme& theme = currentTheme();
  QRect rest = option.rect.adjusted(10, 7, -10, -1);
  if (option.state.testFlag(QStyle::State_HasFocus)) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.tint(theme.accent));
    painter.drawRoundedRect(rest.adjusted(-4, 0, 2, 0), 5, 5);
  }
  const auto drawIcon = [&](const QString& name, int left, int size) {
    icon(name, &Theme::muted).paint(&painter, QRect(left, rest.center().y() - size / 2 + 1, size, size));
  };
  if (cell.model()->hasChildren(cell))
    drawIcon(tree_.isExpanded(cell) ? "chevron-down" : "chevron-right", rest.left(), 10);
  rest.setLeft(option.rect.left() + 28);

  QFont bold = option.font;
  bold.setWeight(QFont::DemiBold);
  const QString name = cell.data().toString();
  const int nameWidth = QFontMetrics(bold).horizontalAdvance(name) + 6;
  if (ValueId{cell.data(AxesTree::InputRole).toInt()}) {
    drawIcon("overflow-menu", rest.right() - 15, 16);
    rest.setRight(rest.right() - 18);
    // The name comes first, since inputs often differ in a few letters.
    const QString origin = cell.data(AxesTree::OriginRole).toString();
    const int room = std::max(rest.width() - nameWidth - 4, shortestOrigin);
    const int width = origin.isEmpty() ? 0 : std::min(option.fontMetrics.horizontalAdvance(origin) + 2, room);
    drawElided(painter, rest.adjusted(rest.width() - width, 0, 0, 0), Qt::AlignRight, origin, theme.muted);
    rest.setRight(rest.right() - width - 4);
  }
  const QString type = cell.data(AxesTree::TypeRole).toString();
  const int typeWidth = option.fontMetrics.horizontalAdvance(type) + 2;
  // The count of a family is never left out, since without it the row would pass for one input.
  if (nameWidth + typeWidth <= rest.width() || type.startsWith(u'×')) {
    const int left = std::min(nameWidth, rest.width() - typeWidth);
    drawElided(painter, rest.adjusted(left, 0, 0, 0), Qt::AlignLeft, type, theme.muted);
    rest.setWidth(left - 2);
  }
  painter.setFont(bold);
  drawElided(painter, rest, Qt::AlignLeft, name, theme.text);
}

QSize AxesDelegate::sizeHint(const QStyleOptionViewItem&, const QModelIndex& cell) const {
  return {1, cell.parent().isValid() ? fieldHeight : headerHeight};
}

QWidget* AxesDelegate::createEditor(QWidget* parent, const QStyleOptionViewItem&, const QModelIndex& cell) const {
  if (!cell.data(AxesTree::EditableRole).toBool()) return nullptr;
  auto* editor = new QLineEdit(parent);
  editor->setAccessibleName(cell.column() == AxesTree::Size            ? "Size"
                            : cell.data(AxesTree::ValuesRole).toBool() ? "Values"
                                                                       : "Name");
  if (cell.column() == AxesTree::Size) editor->setAlignment(Qt::AlignRight);
  return editor;
}

void AxesDelegate::updateEditorGeometry(QWidget* editor, const QStyleOptionViewItem& option,
                                        const QModelIndex& cell) const {
  editor->setGeometry(fieldRect(option.rect, cell.column()));
}

void AxesDelegate::setEditorData(QWidget* editor, const QModelIndex& cell) const {
  // An analysis that arrives must not overwrite what is being typed.
  auto* line = static_cast<QLineEdit*>(editor);
  if (line->isModified()) return;
  line->setText(cell.data().toString());
  line->selectAll();
}

void AxesDelegate::setModelData(QWidget* editor, QAbstractItemModel*, const QModelIndex& cell) const {
  auto* line = static_cast<QLineEdit*>(editor);
  if (!line->isModified()) return;
  line->setModified(false);
  tree_.enter(cell, line->text());
}

}  // namespace onnxscope
