#pragma once

#include <QTreeWidget>

#include <set>

#include "app/jobs/job.h"
#include "app/panels/inputs/input_rows.h"
#include "core/tensor/datum.h"

namespace onnxscope {

class Document;

// The symbols and the inputs' axes, each with a name and a size that can be typed over, and the values of
// scalars and flags. An edit adds no row above another, and takes none away.
class AxesTree : public QTreeWidget {
 public:
  enum Column { Label, Name, Size };
  // What AxesDelegate reads besides the text.
  enum Role { TypeRole = Qt::UserRole, OriginRole, ToneRole, EditableRole, InputRole, ValuesRole, ShortNameRole };
  enum class Tone { Plain, Muted, Failure };

  explicit AxesTree(Document& document, QWidget* parent = nullptr);

  QModelIndex axisCell(ValueId input, int axis, Column column) const;
  // Invalid unless the input holds few values.
  QModelIndex valuesCell(ValueId input) const;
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
  void startAnew();
  void refresh();
  void fitSizeColumn();
  void refreshSymbols(QTreeWidgetItem& group, std::vector<SymbolRow>& rows);
  void refreshInput(QTreeWidgetItem& row, const InputGroup& group);
  void refreshValues(QTreeWidgetItem& row, const Value& input);
  void setShortName(QTreeWidgetItem& row, const Symbol* symbol) const;
  void findValues();
  void enterName(const QModelIndex& cell, const QString& text);
  void enterSize(const QModelIndex& cell, const QString& text);
  void enterValues(ValueId input, const QString& text);
  void showFeedMenu(const QModelIndex& cell, QPoint globalPosition);
  QModelIndex headerOf(ValueId input) const;
  // Null for the symbols' rows.
  const InputGroup* groupAt(const QModelIndex& cell) const;
  const std::string& symbolAt(const QModelIndex& cell) const;

  Document& document_;
  std::vector<InputGroup> groups_;
  std::set<std::string> listedFamilies_;
  std::vector<SymbolRow> symbols_;       // Of the model as it was opened. They stand above the inputs,
  std::vector<SymbolRow> laterSymbols_;  // and those that edits brought stand under them.
  NamedData values_;                     // Of the inputs that hold few.
  Job findingValues_{this};
  std::set<std::string> conflicting_;  // Symbols that the feeds give more than one size.
};

}  // namespace onnxscope
