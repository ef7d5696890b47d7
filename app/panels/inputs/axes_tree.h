#pragma once

#include <QTreeWidget>

#include <set>

#include "core/shapes/value_shape.h"

namespace onnxscope {

class Document;

// The symbols and the inputs' axes, each with a name and a size that can be typed over.
class AxesTree : public QTreeWidget {
 public:
  enum Column { Label, Name, Size };
  // What AxesDelegate reads besides the text.
  enum Role { TypeRole = Qt::UserRole, OriginRole, ToneRole, EditableRole, InputRole };
  enum class Tone { Plain, Muted, Failure };

  explicit AxesTree(Document& document, QWidget* parent = nullptr);

  QModelIndex axisCell(ValueId input, int axis, Column column) const;
  // Of the rows that are not folded away.
  int contentHeight() const;
  // Applies what the user typed into a cell.
  void enter(const QModelIndex& cell, const QString& text);

 protected:
  bool event(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dragMoveEvent(QDragMoveEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  QModelIndex moveCursor(CursorAction action, Qt::KeyboardModifiers modifiers) override;

 private:
  void refresh();
  void fitSizeColumn();
  void refreshSymbols();
  void refreshInput(QTreeWidgetItem& row, ValueId input);
  void enterName(const QModelIndex& cell, const QString& text);
  void enterSize(const QModelIndex& cell, const QString& text);
  void showFeedMenu(ValueId input, QPoint globalPosition);
  // None for the symbols' rows.
  ValueId inputAt(const QModelIndex& cell) const;

  Document& document_;
  std::set<std::string> conflicting_;  // Symbols that the feeds give more than one size.
};

}  // namespace onnxscope
