#include "app/panels/inputs/axes_tree.h"

#include <QDropEvent>
#include <QFileInfo>
#include <QHeaderView>
#include <QMenu>
#include <QMimeData>

#include <algorithm>

#include "app/document/document.h"
#include "app/panels/inputs/axes_delegate.h"
#include "app/panels/inputs/feed_actions.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/passes/axes.h"

namespace onnxscope {
namespace {

using Tone = AxesTree::Tone;

// With more inputs than this, as in a model with a cache, only the first few start open.
constexpr int manyInputs = 6;

// Rows are kept where they can be, so that an open editor survives.
void resizeRows(QTreeWidgetItem& parent, int count) {
  while (parent.childCount() > count) delete parent.child(parent.childCount() - 1);
  while (parent.childCount() < count) {
    auto* row = new QTreeWidgetItem(&parent);
    row->setFlags(Qt::ItemIsEnabled | Qt::ItemIsEditable);
  }
}

void setCell(QTreeWidgetItem& row, int column, const QString& text, Tone tone, bool editable, const QString& tip) {
  row.setText(column, text);
  row.setData(column, AxesTree::ToneRole, static_cast<int>(tone));
  row.setData(column, AxesTree::EditableRole, editable);
  row.setToolTip(column, plainToolTip(column == AxesTree::Name ? text + "\n" + tip : tip));
  row.setData(column, Qt::AccessibleDescriptionRole, tip);
}

std::vector<const Symbol*> inputSymbols(const Shapes& shapes) {
  std::vector<const Symbol*> symbols;
  for (const Symbol& symbol : shapes.symbols()) {
    if (!symbol.axes.empty()) symbols.push_back(&symbol);
  }
  return symbols;
}

std::optional<int64_t> sizeAt(const Analysis* analysis, Place axis) {
  if (analysis == nullptr) return {};
  const auto dims = analysis->feedShapes.inputs.find(axis.value);
  if (dims == analysis->feedShapes.inputs.end() || axis.index >= std::ssize(dims->second)) return {};
  return dims->second[axis.index];
}

QStringList sizesOf(const Analysis* analysis, const Symbol& symbol) {
  QStringList sizes;
  for (const Place& axis : symbol.axes) {
    const auto size = sizeAt(analysis, axis);
    if (size && sizes.size() < 3 && !sizes.contains(QString::number(*size))) sizes << QString::number(*size);
  }
  return sizes;
}

QString originText(const FeedPlan& plan, const std::string& input) {
  // While all are generated, the panel says so once.
  if (plan.given.empty() && plan.generateMissing) return {};
  if (!plan.given.contains(input)) return plan.generateMissing ? "generated" : "not fed";
  const auto origin = plan.origins.find(input);
  return origin == plan.origins.end() ? "fed" : QFileInfo(qs(origin->second)).fileName();
}

std::string originLine(const FeedPlan& plan, const std::string& input) {
  return plan.origins.contains(input) ? "\n" + plan.origins.at(input) : "";
}

}  // namespace

AxesTree::AxesTree(Document& document, QWidget* parent) : QTreeWidget(parent), document_(document) {
  setAccessibleName("Inputs and their axes");
  setColumnCount(3);
  setHeaderHidden(true);
  setIndentation(0);
  setExpandsOnDoubleClick(false);
  setSelectionMode(NoSelection);
  setEditTriggers(EditKeyPressed | AnyKeyPressed);
  setVerticalScrollMode(ScrollPerPixel);
  setMouseTracking(true);
  setAcceptDrops(true);
  setItemDelegate(new AxesDelegate(*this));
  header()->setMinimumSectionSize(1);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(Name, QHeaderView::Stretch);
  header()->resizeSection(Label, 28);

  connect(&document, &Document::opened, this, &QTreeWidget::clear);
  connect(&document, &Document::modelChanged, this, &AxesTree::refresh);
  connect(&document, &Document::analysisChanged, this, &AxesTree::refresh);
}

void AxesTree::refresh() {
  const auto inputs = document_.model()->feedInputs();
  const int rows = static_cast<int>(inputs.size()) + 1;
  const int kept = std::min(topLevelItemCount(), rows);
  resizeRows(*invisibleRootItem(), rows);
  refreshSymbols();
  for (int row = 1; row < rows; ++row) refreshInput(*topLevelItem(row), inputs[row - 1]);
  for (int row = kept; row < rows; ++row) {
    topLevelItem(row)->setFlags(Qt::ItemIsEnabled);
    topLevelItem(row)->setFirstColumnSpanned(true);
    topLevelItem(row)->setExpanded(row <= 2 || rows <= manyInputs + 1);
  }
  if (document_.analysis() || kept == 0) fitSizeColumn();
}

// The names need all the room that the sizes can spare.
void AxesTree::fitSizeColumn() {
  constexpr int padding = 30;
  int widest = fontMetrics().horizontalAdvance("0000");
  for (QTreeWidgetItemIterator row(this); *row != nullptr; ++row)
    widest = std::max(widest, fontMetrics().horizontalAdvance((*row)->text(Size)));
  header()->resizeSection(Size, std::min(widest, 80) + padding);
}

void AxesTree::refreshSymbols() {
  const AnalysisPtr analysis = document_.analysis();
  const auto symbols = inputSymbols(*document_.symbolicShapes());
  QTreeWidgetItem& group = *topLevelItem(0);
  group.setText(Label, "Symbols");
  group.setData(Label, InputRole, -1);
  // A symbol of one axis has its row already.
  group.setHidden(std::ranges::none_of(symbols, [](const Symbol* symbol) { return symbol->axes.size() > 1; }));
  conflicting_.clear();
  resizeRows(group, static_cast<int>(symbols.size()));
  for (int row = 0; const Symbol* symbol : symbols) {
    QTreeWidgetItem& item = *group.child(row++);
    setCell(item, Name, qs(symbol->isPlaceholder ? symbol->identifier : symbol->name), Tone::Plain, true,
            "Type a name to rename every axis of this symbol, or a number to pin them");
    if (!analysis) continue;
    const QStringList sizes = sizesOf(analysis.get(), *symbol);
    if (sizes.size() > 1) conflicting_.insert(symbol->identifier);
    const bool chosen = analysis->feedShapes.chosen.contains(symbol->identifier);
    const Tone tone = sizes.size() > 1 ? Tone::Failure : chosen ? Tone::Muted : Tone::Plain;
    setCell(item, Size, sizes.join(" ≠ "), tone, true,
            QString(chosen ? "Chosen for you. " : "") + "Type a size for every axis of this symbol");
  }
}

void AxesTree::refreshInput(QTreeWidgetItem& row, ValueId input) {
  const Value& value = document_.model()->value(input);
  const Shapes& shapes = *document_.symbolicShapes();
  const AnalysisPtr analysis = document_.analysis();
  const FeedPlan& plan = document_.feedPlan();
  const auto given = plan.given.find(value.name);
  const bool isGiven = given != plan.given.end();

  row.setText(Label, qs(value.name));
  row.setData(Label, InputRole, input.index);
  row.setData(Label, TypeRole, qs(shortTypeName(value.declared.element)));
  row.setData(Label, OriginRole, originText(plan, value.name));
  row.setToolTip(
      Label,
      plainToolTip(qs(value.name + "\n" + declaredTypeText(value.declared) +
                      (isGiven ? "\nfed with " + datumText(given->second) + originLine(plan, value.name) : ""))));

  const auto declared = value.declared.shape.value_or(std::vector<DeclaredDim>{});
  const auto inferred = shapes.of(input).shape.value_or(std::vector<Dim>{});
  resizeRows(row, static_cast<int>(std::min(declared.size(), inferred.size())));
  for (int axis = 0; axis < row.childCount(); ++axis) {
    QTreeWidgetItem& item = *row.child(axis);
    const Expr& expr = inferred[axis].expr;
    const Symbol* symbol = shapes.findSymbol(expr.asSymbol().value_or(""));
    const bool isNamed = !expr.constant() && !declared[axis].name.empty();
    item.setText(Label, QString::number(axis));
    setCell(item, Name, qs(isNamed ? declared[axis].name : expr.text()), isNamed ? Tone::Plain : Tone::Muted, true,
            "Type a name to rename or free this axis, or a number to pin it");
    if (!analysis) continue;
    const auto size = sizeAt(analysis.get(), {input, axis});
    const bool conflicts = symbol != nullptr ? conflicting_.contains(symbol->identifier)
                                             : size && expr.constant() && size != expr.constant();
    const bool isSaid = symbol != nullptr && !analysis->feedShapes.chosen.contains(symbol->identifier);
    const Tone tone = conflicts ? Tone::Failure : isSaid ? Tone::Plain : Tone::Muted;
    setCell(item, Size, size ? QString::number(*size) : "", tone, !isGiven,
            isGiven ? "From the feed. Clear it, in the input's menu, to type a size" : "Type a size to generate");
  }
}

int AxesTree::contentHeight() const {
  int height = 0;
  for (int row = 0; row < topLevelItemCount(); ++row) {
    const QTreeWidgetItem& group = *topLevelItem(row);
    if (group.isHidden()) continue;
    height += AxesDelegate::headerHeight + (group.isExpanded() ? group.childCount() * AxesDelegate::fieldHeight : 0);
  }
  return height;
}

QModelIndex AxesTree::axisCell(ValueId input, int axis, Column column) const {
  for (int row = 1; row < topLevelItemCount(); ++row) {
    const QModelIndex header = model()->index(row, Label);
    if (inputAt(header) == input) return model()->index(axis, column, header);
  }
  return {};
}

ValueId AxesTree::inputAt(const QModelIndex& cell) const {
  if (!cell.isValid()) return {};
  return {(cell.parent().isValid() ? cell.parent() : cell.siblingAtColumn(Label)).data(InputRole).toInt()};
}

void AxesTree::enter(const QModelIndex& cell, const QString& text) {
  if (cell.column() == Name) return enterName(cell, text.trimmed());
  enterSize(cell, text.trimmed());
}

void AxesTree::enterName(const QModelIndex& cell, const QString& text) {
  if (text == cell.data().toString()) return;
  const auto to = parseAxis(text.toStdString());
  if (!to) return emit document_.failed(qs(to.error().message));
  const ValueId input = inputAt(cell);
  document_.apply(input ? changeAxes({{input, cell.row(), *to}})
                        : changeSymbol(inputSymbols(*document_.symbolicShapes()).at(cell.row())->identifier, *to));
}

void AxesTree::enterSize(const QModelIndex& cell, const QString& text) {
  const Model& model = *document_.model();
  const Shapes& shapes = *document_.symbolicShapes();
  const ValueId input = inputAt(cell);
  const std::string symbol = input ? "" : inputSymbols(shapes).at(cell.row())->identifier;
  FeedPlan plan = document_.feedPlan();
  bool isNumber = false;
  const int64_t size = text.toLongLong(&isNumber);
  if (text.isEmpty() && input) {
    plan = withoutAxisSize(std::move(plan), model, shapes, {input, cell.row()});
  } else if (text.isEmpty()) {
    plan.sizes.erase(symbol);
  } else if (!isNumber || size < 0) {
    return emit document_.failed("A size is a whole number from 0 up, not \"" + text + "\".");
  } else {
    plan = input ? withAxisSize(std::move(plan), model, shapes, {input, cell.row()}, size)
                 : withSizes(std::move(plan), model, shapes, {{symbol, size}});
  }
  document_.setFeedPlan(std::move(plan));
}

void AxesTree::showFeedMenu(ValueId input, QPoint globalPosition) {
  if (!input) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  fillFeedMenu(*menu, document_, input, window());
  menu->popup(globalPosition);
}

// These keys are for the current cell here, and not for the node that is selected on the canvas.
bool AxesTree::event(QEvent* event) {
  if (event->type() != QEvent::ShortcutOverride) return QTreeWidget::event(event);
  const int key = static_cast<QKeyEvent*>(event)->key();
  if (key == Qt::Key_F2 || key == Qt::Key_Delete || key == Qt::Key_Backspace) event->accept();
  return true;
}

void AxesTree::mousePressEvent(QMouseEvent* event) {
  QTreeWidget::mousePressEvent(event);
  const QModelIndex cell = indexAt(event->pos());
  if (!cell.isValid() || event->button() != Qt::LeftButton) return;
  if (cell.parent().isValid()) return edit(cell);
  const ValueId input = inputAt(cell);
  const QRect row = visualRect(cell);
  if (input && event->pos().x() > row.right() - AxesDelegate::menuWidth) {
    showFeedMenu(input, viewport()->mapToGlobal(row.bottomRight() - QPoint(AxesDelegate::menuWidth, 0)));
  } else if (input && event->pos().x() > columnWidth(Label)) {
    document_.reveal({.value = input});
  } else {
    setExpanded(cell, !isExpanded(cell));
  }
}

void AxesTree::keyPressEvent(QKeyEvent* event) {
  const QModelIndex cell = currentIndex();
  const bool erases = event->key() == Qt::Key_Delete || event->key() == Qt::Key_Backspace;
  if (erases && cell.column() == Size && cell.data(EditableRole).toBool()) return enterSize(cell, {});
  const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (!isEnter || state() == EditingState || !cell.isValid()) return QTreeWidget::keyPressEvent(event);
  if (cell.parent().isValid()) return edit(cell);
  showFeedMenu(inputAt(cell), viewport()->mapToGlobal(visualRect(cell).bottomLeft()));
}

// Tab goes down a column, which is how sizes are typed in; left and right change the column.
QModelIndex AxesTree::moveCursor(CursorAction action, Qt::KeyboardModifiers modifiers) {
  const QModelIndex current = currentIndex();
  if (current.parent().isValid() && (action == MoveLeft || action == MoveRight)) {
    return current.siblingAtColumn(action == MoveLeft ? Name : Size);
  }
  if (action != MoveNext && action != MovePrevious) {
    const QModelIndex next = QTreeWidget::moveCursor(action, modifiers);
    return next.parent().isValid() && next.column() == Label ? next.siblingAtColumn(Name) : next;
  }
  QModelIndex row = current.siblingAtColumn(Label);
  do {
    row = action == MoveNext ? indexBelow(row) : indexAbove(row);
  } while (row.isValid() && !row.siblingAtColumn(current.column()).data(EditableRole).toBool());
  return row.siblingAtColumn(current.column());
}

void AxesTree::contextMenuEvent(QContextMenuEvent* event) {
  const bool byMouse = event->reason() == QContextMenuEvent::Mouse;
  showFeedMenu(inputAt(byMouse ? indexAt(event->pos()) : currentIndex()), event->globalPos());
}

void AxesTree::dragEnterEvent(QDragEnterEvent* event) {
  // A model is for the window to open.
  const auto urls = event->mimeData()->urls();
  event->setAccepted(!urls.empty() && !urls.front().fileName().endsWith(".onnx", Qt::CaseInsensitive));
}

void AxesTree::dragMoveEvent(QDragMoveEvent* event) {
  const QModelIndex cell = indexAt(event->position().toPoint());
  setCurrentIndex(cell.parent().isValid() ? cell.parent() : cell);
  event->acceptProposedAction();
}

void AxesTree::dropEvent(QDropEvent* event) {
  const ValueId input = inputAt(indexAt(event->position().toPoint()));
  for (const QUrl& url : event->mimeData()->urls()) feedFromFile(document_, url.toLocalFile(), input, window());
  event->acceptProposedAction();
}

}  // namespace onnxscope
