#include "app/panels/investigation/node_table.h"

#include <QAbstractTableModel>
#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

#include <numeric>

#include "app/document/document.h"
#include "app/panels/investigation/heat.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"

namespace onnxscope {

class NodeTable::Rows : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void reset(std::vector<NodeId> newNodes, std::vector<Column> newColumns) {
    beginResetModel();
    nodes = std::move(newNodes);
    columns = std::move(newColumns);
    modules.assign(nodes.size(), {});
    largest.assign(columns.size(), 0);
    for (size_t column = 0; column < columns.size(); ++column) {
      for (int row = 0; columns[column].hasBar && row < std::ssize(nodes); ++row)
        largest[column] = std::max(largest[column], columns[column].number(row));
    }
    order.resize(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    endResetModel();
  }

  QModelIndex indexOf(int row) const {
    return index(static_cast<int>(std::ranges::find(order, row) - order.begin()), 0);
  }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(order.size());
  }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(columns.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    if (role == Qt::TextAlignmentRole) return headerData(index.column(), Qt::Horizontal, role);
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
    const QString text = qs(printable(columns[index.column()].text(order[index.row()])));
    return role == Qt::DisplayRole ? text : plainToolTip(text);
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(columns)) return {};
    if (role == Qt::TextAlignmentRole)
      return (Qt::AlignVCenter | (columns[section].isFigure ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    return role == Qt::DisplayRole ? columns[section].title : QVariant();
  }

  void sort(int section, Qt::SortOrder direction) override {
    if (section < 0 || section >= std::ssize(columns)) return;
    const Column& column = columns[section];
    std::vector<std::pair<double, std::string>> keys(order.size());
    for (const int row : order)
      keys[row] = {column.number ? column.number(row) : 0, column.number ? "" : column.text(row)};
    beginResetModel();
    std::ranges::stable_sort(
        order, [&](int a, int b) { return direction == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a]; });
    endResetModel();
  }

  std::vector<NodeId> nodes;
  std::vector<std::string> modules;
  std::vector<Column> columns;
  std::vector<double> largest;  // By column, for those with bars.
  std::vector<int> order;
};

// Draws a bar at the left of a cell, whose figure stands at the right.
class NodeTable::BarDelegate : public QStyledItemDelegate {
 public:
  explicit BarDelegate(Rows* rows) : QStyledItemDelegate(rows), rows_(rows) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const override {
    QStyledItemDelegate::paint(painter, option, cell);
    const double largest = rows_->largest[cell.column()];
    const double share = largest > 0 ? rows_->columns[cell.column()].number(rows_->order[cell.row()]) / largest : 0;
    const int room = option.rect.width() - option.fontMetrics.horizontalAdvance("<0.1%") - 22;
    if (share <= 0 || room <= 0) return;
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    painter->setBrush(currentTheme().tint(currentTheme().accent, 0.7));
    painter->drawRoundedRect(
        QRectF(option.rect.left() + 4, QRectF(option.rect).center().y() - 4, std::max(share * room, 2.0), 8), 2, 2);
    painter->restore();
  }

 private:
  const Rows* rows_;
};

NodeTable::Column NodeTable::shareColumn(std::function<double(int row)> share) {
  return {"Share", 116, [share](int row) { return percentText(share(row)); }, share, true, true};
}

NodeTable::NodeTable(Document& document, const QString& name) : document_(document), rows_(new Rows(this)) {
  setAccessibleName(name);
  setModel(rows_);
  setItemDelegate(new BarDelegate(rows_));
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setSortingEnabled(true);
  setTextElideMode(Qt::ElideMiddle);
  header()->setStretchLastSection(false);
  // Room for the sort arrow beside a title that is aligned right.
  setStyleSheet("QHeaderView::section { padding-right: 16px; } QTreeView::item { padding-right: 12px; }");
  connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this] {
    const int row = currentRow();
    if (isFollowing_ || row < 0) return;
    if (!rows_->modules[row].empty()) return document_.revealModule(rows_->modules[row]);
    if (rows_->nodes[row]) document_.reveal({.node = rows_->nodes[row]});
  });
  connect(&document, &Document::selectionChanged, this, &NodeTable::followSelection);
}

void NodeTable::setRows(std::vector<NodeId> nodes, std::vector<Column> columns, int sortColumn, Qt::SortOrder order) {
  rows_->reset(std::move(nodes), std::move(columns));
  for (int i = 0; i < std::ssize(rows_->columns); ++i) {
    const int width = rows_->columns[i].width;
    header()->setSectionResizeMode(i, width == 0 ? QHeaderView::Stretch : QHeaderView::Interactive);
    if (width > 0) setColumnWidth(i, width);
  }
  sortByColumn(sortColumn, order);
}

void NodeTable::setModules(std::vector<std::string> keys) { rows_->modules = std::move(keys); }

int NodeTable::currentRow() const { return currentIndex().isValid() ? rows_->order[currentIndex().row()] : -1; }

void NodeTable::chooseRow(int row) {
  setCurrentIndex(rows_->indexOf(row));
  scrollTo(currentIndex(), PositionAtCenter);
}

void NodeTable::followSelection() {
  const NodeId node = document_.selection().node;
  const std::string module = document_.selected().singleModule();
  const auto isSelected = [&](int row) { return node ? rows_->nodes[row] == node : rows_->modules[row] == module; };
  if ((!node && module.empty()) || (currentRow() >= 0 && isSelected(currentRow()))) return;
  int row = 0;
  while (row < std::ssize(rows_->nodes) && !isSelected(row)) ++row;
  const QScopedValueRollback following(isFollowing_, true);
  chooseRow(row);
}

}  // namespace onnxscope
