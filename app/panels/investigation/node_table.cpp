#include "app/panels/investigation/node_table.h"

#include <QAbstractTableModel>
#include <QHeaderView>
#include <QScopedValueRollback>

#include <numeric>

#include "app/document/document.h"
#include "app/style/text.h"
#include "core/base/text.h"

namespace onnxscope {

class NodeTable::Rows : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void reset(std::vector<NodeId> newNodes, std::vector<Column> newColumns) {
    beginResetModel();
    nodes = std::move(newNodes);
    columns = std::move(newColumns);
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
  std::vector<Column> columns;
  std::vector<int> order;
};

NodeTable::NodeTable(Document& document, const QString& name) : document_(document), rows_(new Rows(this)) {
  setAccessibleName(name);
  setModel(rows_);
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setSortingEnabled(true);
  setTextElideMode(Qt::ElideMiddle);
  header()->setStretchLastSection(false);
  // Room for the sort arrow beside a title that is aligned right.
  setStyleSheet("QHeaderView::section { padding-right: 14px; } QTreeView::item { padding-right: 10px; }");
  connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this] {
    const int row = currentRow();
    if (!isFollowing_ && row >= 0 && rows_->nodes[row]) document_.reveal({.node = rows_->nodes[row]});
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

int NodeTable::currentRow() const { return currentIndex().isValid() ? rows_->order[currentIndex().row()] : -1; }

void NodeTable::chooseRow(int row) {
  setCurrentIndex(rows_->indexOf(row));
  scrollTo(currentIndex(), PositionAtCenter);
}

void NodeTable::followSelection() {
  const NodeId selected = document_.selection().node;
  if (!selected || (currentRow() >= 0 && rows_->nodes[currentRow()] == selected)) return;
  const QScopedValueRollback following(isFollowing_, true);
  chooseRow(static_cast<int>(std::ranges::find(rows_->nodes, selected) - rows_->nodes.begin()));
}

}  // namespace onnxscope
