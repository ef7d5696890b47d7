#include "app/panels/inputs/axes_tree.h"

#include <QDropEvent>
#include <QFileInfo>
#include <QHeaderView>
#include <QMenu>
#include <QMimeData>

#include <algorithm>

#include "app/document/costs.h"
#include "app/document/document.h"
#include "app/panels/inputs/axes_delegate.h"
#include "app/panels/inputs/feed_actions.h"
#include "app/services/plan_edits.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/feeds/small_feeds.h"
#include "core/model/model.h"
#include "core/passes/axes.h"

namespace onnxscope {
namespace {

using Tone = AxesTree::Tone;

// With more inputs than this, only the first few start open.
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

std::optional<int64_t> sizeAt(const Analysis* analysis, Place axis) {
  if (analysis == nullptr) return {};
  const auto dims = analysis->feedShapes.inputs.find(axis.value);
  if (dims == analysis->feedShapes.inputs.end() || axis.index >= std::ssize(dims->second)) return {};
  return dims->second[axis.index];
}

QStringList sizesOf(const Analysis* analysis, const std::vector<Place>& axes) {
  QStringList sizes;
  for (const Place& axis : axes) {
    const auto size = sizeAt(analysis, axis);
    if (size && sizes.size() < 3 && !sizes.contains(QString::number(*size))) sizes << QString::number(*size);
  }
  return sizes;
}

std::vector<Place> axesOf(const InputGroup& group, int axis) {
  std::vector<Place> axes;
  for (const ValueId input : group.inputs) axes.push_back({input, axis});
  return axes;
}

QString originText(const FeedPlan& plan, const std::string& input) {
  // While all are generated, the panel says so once.
  if (plan.given.empty() && plan.generateMissing) return {};
  if (!plan.given.contains(input)) return plan.generateMissing ? "generated" : "not fed";
  const auto origin = plan.origins.find(input);
  return origin == plan.origins.end() ? "fed" : QFileInfo(qs(origin->second)).fileName();
}

QString originText(const Model& model, const FeedPlan& plan, const InputGroup& group) {
  std::set<QString> origins;
  size_t fed = 0;
  for (const ValueId input : group.inputs) {
    origins.insert(originText(plan, model.value(input).name));
    fed += plan.given.count(model.value(input).name);
  }
  if (origins.size() == 1) return *origins.begin();
  return fed == group.inputs.size() ? "fed" : QString("%1 fed").arg(fed);
}

QString valuesText(const Datum& datum) {
  constexpr int64_t mostShown = 8;
  if (!datum.isTensor() || datum.tensor.count() > mostShown) return qs(datumText(datum));
  QStringList items;
  for (int64_t i = 0; i < datum.tensor.count(); ++i) items << qs(printable(datum.tensor.text(i).substr(0, 200)));
  return items.join(", ");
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

  connect(&document, &Document::opened, this, &AxesTree::startAnew);
  connect(&document, &Document::reloaded, this, [this] {
    startAnew();
    refresh();
  });
  connect(&document.costs(), &Costs::costChanged, this, &AxesTree::refresh);
  connect(&document, &Document::analysisChanged, this, &AxesTree::refresh);
  connect(&document, &Document::analysisChanged, this, &AxesTree::findValues);
}

void AxesTree::startAnew() {
  clear();
  groups_.clear();
  listedFamilies_.clear();
  symbols_.clear();
  laterSymbols_.clear();
  values_.clear();
  findingValues_.cancel();
  // A symbol of one axis has its row already.
  const auto symbols = document_.symbolicShapes()->symbols();
  if (std::ranges::none_of(symbols, [](const Symbol& symbol) { return symbol.axes.size() > 1; })) return;
  for (const Symbol& symbol : symbols) {
    if (!symbol.axes.empty()) symbols_.push_back(SymbolRow::of(symbol));
  }
}

void AxesTree::refresh() {
  const Model& model = *document_.model();
  const Shapes& shapes = *document_.symbolicShapes();
  std::set<std::string> shown;
  for (auto* rows : {&symbols_, &laterSymbols_}) {
    for (SymbolRow& row : *rows) {
      if (row.follow(model, shapes) != nullptr) shown.insert(row.identifier);
    }
  }
  for (const Symbol& symbol : shapes.symbols()) {
    if (symbol.axes.size() > 1 && !shown.contains(symbol.identifier)) laterSymbols_.push_back(SymbolRow::of(symbol));
  }
  groups_ = groupInputs(model, shapes, listedFamilies_);

  const int last = static_cast<int>(groups_.size()) + 1;
  const int before = topLevelItemCount() - 1;
  const int kept = before == last ? last + 1 : std::clamp(before, 0, last);
  resizeRows(*invisibleRootItem(), last + 1);
  conflicting_.clear();
  topLevelItem(0)->setText(Label, "Symbols");
  refreshSymbols(*topLevelItem(0), symbols_);
  topLevelItem(last)->setText(Label, "New symbols");
  refreshSymbols(*topLevelItem(last), laterSymbols_);
  for (int row = 1; row < last; ++row) refreshInput(*topLevelItem(row), groups_[row - 1]);
  for (int row = kept; row <= last; ++row) {
    const InputGroup* group = groupAt(this->model()->index(row, Label));
    topLevelItem(row)->setFlags(Qt::ItemIsEnabled);
    topLevelItem(row)->setFirstColumnSpanned(true);
    topLevelItem(row)->setExpanded(group == nullptr || holdsFewValues(model, group->inputs.front()) ||
                                   (group->inputs.size() == 1 && (row <= 2 || std::ssize(groups_) <= manyInputs)));
  }
  if (document_.analysis() || kept == 0) fitSizeColumn();
}

// Generating them follows each input through the graph.
void AxesTree::findValues() {
  const AnalysisPtr analysis = document_.analysis();
  std::vector<ValueId> inputs;
  for (const ValueId input : analysis->model->feedInputs()) {
    if (holdsFewValues(*analysis->model, input)) inputs.push_back(input);
  }
  if (inputs.empty()) return;
  findingValues_.start<NamedData>(
      [analysis, inputs](const Progress&) {
        return makeSmallFeeds(*analysis->model, *analysis->symbolic, analysis->plan, inputs);
      },
      [this](Result<NamedData> values) {
        values_ = std::move(values).value_or(NamedData());
        refresh();
      });
}

// The names need all the room that the sizes can spare.
void AxesTree::fitSizeColumn() {
  constexpr int padding = 30;
  int widest = fontMetrics().horizontalAdvance("0000");
  for (QTreeWidgetItemIterator row(this); *row != nullptr; ++row)
    widest = std::max(widest, fontMetrics().horizontalAdvance((*row)->text(Size)));
  header()->resizeSection(Size, std::min(widest, 80) + padding);
}

void AxesTree::refreshSymbols(QTreeWidgetItem& group, std::vector<SymbolRow>& rows) {
  const AnalysisPtr analysis = document_.analysis();
  const Model& model = *document_.model();
  const Shapes& shapes = *document_.symbolicShapes();
  group.setData(Label, InputRole, -1);
  for (const int role : {int{TypeRole}, int{Qt::ToolTipRole}}) group.setData(Label, role, {});
  group.setHidden(rows.empty());
  resizeRows(group, static_cast<int>(rows.size()));
  for (int index = 0; SymbolRow & row : rows) {
    QTreeWidgetItem& item = *group.child(index++);
    item.setText(Label, {});
    item.setData(Name, ValuesRole, false);
    const Symbol* symbol = row.follow(model, shapes);
    setShortName(item, symbol);
    if (symbol == nullptr) {
      const std::optional<int64_t> pinned = row.pinnedSize(model, shapes);
      const QString tip = pinned ? "An edit has pinned this symbol" : "An edit has removed this symbol";
      setCell(item, Name, qs(row.name), Tone::Muted, false, tip);
      setCell(item, Size, pinned ? QString::number(*pinned) : "", Tone::Muted, false, tip);
      continue;
    }
    setCell(item, Name, qs(row.name), Tone::Plain, true,
            "Type a name to rename every axis of this symbol, or a number to pin them");
    if (!analysis) continue;
    const QStringList sizes = sizesOf(analysis.get(), symbol->axes);
    if (sizes.size() > 1) conflicting_.insert(symbol->identifier);
    const bool chosen = analysis->feedShapes.chosen.contains(symbol->identifier);
    const Tone tone = sizes.size() > 1 ? Tone::Failure : chosen ? Tone::Muted : Tone::Plain;
    setCell(item, Size, sizes.join(" ≠ "), tone, true,
            QString(chosen ? "Chosen for you. " : "") + "Type a size for every axis of this symbol");
  }
}

void AxesTree::refreshInput(QTreeWidgetItem& row, const InputGroup& group) {
  const Model& model = *document_.model();
  const Value& value = model.value(group.inputs.front());
  const Shapes& shapes = *document_.symbolicShapes();
  const AnalysisPtr analysis = document_.analysis();
  const FeedPlan& plan = document_.feedPlan();
  const bool isGiven =
      std::ranges::any_of(group.inputs, [&](ValueId input) { return plan.given.contains(model.value(input).name); });
  const bool isFamily = group.inputs.size() > 1;

  std::string tip = value.name + (isFamily ? " to " + model.value(group.inputs.back()).name : "") + "\n" +
                    declaredTypeText(value.declared);
  if (isGiven && !isFamily) tip += "\nfed with " + datumText(plan.given.at(value.name)) + originLine(plan, value.name);
  row.setHidden(false);
  row.setText(Label, qs(group.title));
  row.setData(Label, InputRole, value.id.index);
  row.setData(Label, TypeRole,
              isFamily ? QString("×%1").arg(group.inputs.size()) : qs(shortTypeName(value.declared.element)));
  row.setData(Label, OriginRole, originText(model, plan, group));
  row.setToolTip(Label, plainToolTip(qs(tip)));

  const auto declared = value.declared.shape.value_or(std::vector<DeclaredDim>{});
  const auto inferred = shapes.of(value.id).shape.value_or(std::vector<Dim>{});
  const int rank = static_cast<int>(std::min(declared.size(), inferred.size()));
  resizeRows(row, rank + (holdsFewValues(model, value.id) ? 1 : 0));
  if (row.childCount() > rank) refreshValues(*row.child(rank), value);
  for (int axis = 0; axis < rank; ++axis) {
    QTreeWidgetItem& item = *row.child(axis);
    const Expr& expr = inferred[axis].expr;
    const Symbol* symbol = shapes.findSymbol(expr.asSymbol().value_or(""));
    const bool isNamed = !expr.constant() && !declared[axis].name.empty();
    item.setText(Label, QString::number(axis));
    setShortName(item, symbol);
    item.setData(Name, ValuesRole, false);
    setCell(item, Name, qs(isNamed ? declared[axis].name : expr.text()), isNamed ? Tone::Plain : Tone::Muted, true,
            "Type a name to rename or free this axis, or a number to pin it");
    if (!analysis) continue;
    const QStringList sizes = sizesOf(analysis.get(), axesOf(group, axis));
    const bool missesConstant = expr.constant() && !sizes.isEmpty() && sizes.front().toLongLong() != expr.constant();
    const bool conflicts =
        sizes.size() > 1 || (symbol != nullptr ? conflicting_.contains(symbol->identifier) : missesConstant);
    const bool isSaid = symbol != nullptr && !analysis->feedShapes.chosen.contains(symbol->identifier);
    const Tone tone = conflicts ? Tone::Failure : isSaid ? Tone::Plain : Tone::Muted;
    setCell(item, Size, sizes.join(" ≠ "), tone, !isGiven,
            isGiven ? "From the feed. Clear it, in the input's menu, to type a size" : "Type a size to generate");
  }
}

// What the canvas calls it.
void AxesTree::setShortName(QTreeWidgetItem& row, const Symbol* symbol) const {
  const ModelCostPtr cost = document_.costs().cost();
  row.setData(Name, ShortNameRole, cost && symbol != nullptr ? qs(cost->names.name(symbol->identifier)) : QString());
}

void AxesTree::refreshValues(QTreeWidgetItem& row, const Value& input) {
  const bool isGiven = document_.feedPlan().given.contains(input.name);
  const auto values = values_.find(input.name);
  row.setText(Label, "=");
  setShortName(row, nullptr);
  row.setData(Name, ValuesRole, true);
  setCell(row, Name, values == values_.end() ? QString() : valuesText(values->second),
          isGiven ? Tone::Plain : Tone::Muted, true, QString(isGiven ? "" : "Generated. ") + "Type the values to feed");
  setCell(row, Size, {}, Tone::Muted, false, {});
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

QModelIndex AxesTree::headerOf(ValueId input) const {
  const auto group =
      std::ranges::find_if(groups_, [&](const InputGroup& each) { return std::ranges::count(each.inputs, input) > 0; });
  return group == groups_.end() ? QModelIndex() : model()->index(static_cast<int>(group - groups_.begin()) + 1, Label);
}

QModelIndex AxesTree::axisCell(ValueId input, int axis, Column column) const {
  const QModelIndex header = headerOf(input);
  return header.isValid() ? model()->index(axis, column, header) : QModelIndex();
}

QModelIndex AxesTree::valuesCell(ValueId input) const {
  const QModelIndex last = axisCell(input, model()->rowCount(headerOf(input)) - 1, Name);
  return last.data(ValuesRole).toBool() ? last : QModelIndex();
}

const InputGroup* AxesTree::groupAt(const QModelIndex& cell) const {
  const int row = (cell.parent().isValid() ? cell.parent() : cell).row();
  return row >= 1 && row <= std::ssize(groups_) ? &groups_[row - 1] : nullptr;
}

const std::string& AxesTree::symbolAt(const QModelIndex& cell) const {
  return (cell.parent().row() == 0 ? symbols_ : laterSymbols_).at(cell.row()).identifier;
}

void AxesTree::enter(const QModelIndex& cell, const QString& text) {
  if (cell.data(ValuesRole).toBool()) return enterValues(groupAt(cell)->inputs.front(), text.trimmed());
  if (cell.column() == Name) return enterName(cell, text.trimmed());
  enterSize(cell, text.trimmed());
}

void AxesTree::enterName(const QModelIndex& cell, const QString& text) {
  if (text == cell.data().toString()) return;
  const auto to = parseAxis(text.toStdString());
  if (!to) return emit document_.failed(qs(to.error().message));
  const InputGroup* group = groupAt(cell);
  if (group == nullptr) return document_.apply(changeSymbol(symbolAt(cell), *to));
  std::vector<AxisChange> changes;
  for (const ValueId input : group->inputs) changes.push_back({input, cell.row(), *to});
  document_.apply(changeAxes(std::move(changes)));
}

void AxesTree::enterSize(const QModelIndex& cell, const QString& text) {
  const Model& model = *document_.model();
  const Shapes& shapes = *document_.symbolicShapes();
  const InputGroup* group = groupAt(cell);
  FeedPlan plan = document_.feedPlan();
  bool isNumber = false;
  const int64_t size = text.toLongLong(&isNumber);
  if (!text.isEmpty() && (!isNumber || size < 0))
    return emit document_.failed("A size is a whole number from 0 up, not \"" + text + "\".");
  if (group == nullptr && text.isEmpty()) {
    plan.sizes.erase(symbolAt(cell));
  } else if (group == nullptr) {
    plan = withSizes(std::move(plan), model, shapes, {{symbolAt(cell), size}});
  } else if (text.isEmpty()) {
    for (const Place axis : axesOf(*group, cell.row())) plan = withoutAxisSize(std::move(plan), model, shapes, axis);
  } else {
    plan = withAxisSize(std::move(plan), model, shapes, {group->inputs.front(), cell.row()}, size);
    if (const auto own = plan.shapes.find(model.value(group->inputs.front()).name); own != plan.shapes.end()) {
      for (const ValueId input : group->inputs) plan.shapes[model.value(input).name] = own->second;
    }
  }
  document_.setFeedPlan(std::move(plan));
}

void AxesTree::enterValues(ValueId input, const QString& text) {
  if (text.isEmpty()) return clearFeeds(document_, {input});
  feedFromText(document_, input, text.toStdString());
}

void AxesTree::showFeedMenu(const QModelIndex& cell, QPoint globalPosition) {
  const InputGroup* group = groupAt(cell);
  if (group == nullptr) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  if (group->inputs.size() == 1) {
    fillFeedMenu(*menu, document_, group->inputs.front(), window());
  } else {
    withId("input.list-each", menu->addAction("&List Each Input", this, [this, title = group->title] {
      listedFamilies_.insert(title);
      refresh();
    }));
    menu->addSeparator();
    fillFamilyMenu(*menu, document_, group->inputs);
  }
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
  const InputGroup* group = groupAt(cell);
  const QRect row = visualRect(cell);
  if (group != nullptr && event->pos().x() > row.right() - AxesDelegate::menuWidth) {
    showFeedMenu(cell, viewport()->mapToGlobal(row.bottomRight() - QPoint(AxesDelegate::menuWidth, 0)));
  } else if (group != nullptr && event->pos().x() > columnWidth(Label)) {
    document_.reveal({.value = group->inputs.front()});
  } else {
    setExpanded(cell, !isExpanded(cell));
  }
}

void AxesTree::keyPressEvent(QKeyEvent* event) {
  const QModelIndex cell = currentIndex();
  const bool erases = event->key() == Qt::Key_Delete || event->key() == Qt::Key_Backspace;
  const bool isFeed = cell.column() == Size || cell.data(ValuesRole).toBool();
  if (erases && isFeed && cell.data(EditableRole).toBool()) return enter(cell, {});
  const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (!isEnter || state() == EditingState || !cell.isValid()) return QTreeWidget::keyPressEvent(event);
  if (cell.parent().isValid()) return edit(cell);
  showFeedMenu(cell, viewport()->mapToGlobal(visualRect(cell).bottomLeft()));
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
  showFeedMenu(byMouse ? indexAt(event->pos()) : currentIndex(), event->globalPos());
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
  const InputGroup* group = groupAt(indexAt(event->position().toPoint()));
  const ValueId input = group != nullptr && group->inputs.size() == 1 ? group->inputs.front() : ValueId{};
  for (const QUrl& url : event->mimeData()->urls()) feedFromFile(document_, url.toLocalFile(), input, window());
  event->acceptProposedAction();
}

}  // namespace onnxscope
