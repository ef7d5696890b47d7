#include "app/widgets/viewer/slice_table.h"

#include <QHeaderView>
#include <QScrollBar>

#include <cmath>

#include "app/style/text.h"
#include "app/style/theme.h"
#include "core/base/text.h"
#include "core/tensor/exact.h"
#include "core/tensor/files/csv.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

constexpr int64_t mostCopiedCells = 1'000'000;
constexpr size_t longestShownText = 2000;

// Judged from a few elements, so that it costs nothing on a large tensor.
int cellCharacters(const Tensor& tensor) {
  if (isFloating(tensor.type())) return 11;
  size_t longest = 4;
  for (int64_t i = 0; i < tensor.count(); i += tensor.count() / 500 + 1)
    longest = std::max(longest, tensor.text(i).size() + 1);
  return static_cast<int>(std::min<size_t>(longest, 40));
}

}  // namespace

QString briefNumber(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  const bool isShortInteger = value == std::trunc(value) && std::abs(value) < 1e10;
  return isShortInteger ? QString::number(value, 'f', 0) : QString::number(value, 'g', 5);
}

class SliceTable::Cells : public QAbstractTableModel {
 public:
  explicit Cells(SliceTable* table) : QAbstractTableModel(table), table_(table) {}

  Slice slice;
  Tensor keys;
  int wrap = 1;
  bool editable = false;

  template <class Change>
  void reset(Change change) {
    beginResetModel();
    change();
    endResetModel();
  }

  bool isWrapped() const { return slice.rowAxis == Slice::noAxis; }
  int64_t start(int axis) const { return axis == Slice::noAxis ? 0 : slice.position[axis]; }
  int64_t shownColumns() const { return std::min(slice.columns() - start(slice.columnAxis), pageLength); }

  int rowCount(const QModelIndex& parent = {}) const override {
    if (parent.isValid()) return 0;
    return static_cast<int>(isWrapped() ? (shownColumns() + wrap - 1) / wrap
                                        : std::min(slice.rows() - start(slice.rowAxis), pageLength));
  }

  int columnCount(const QModelIndex& parent = {}) const override {
    return parent.isValid() ? 0
                            : static_cast<int>(isWrapped() ? std::min<int64_t>(wrap, shownColumns()) : shownColumns());
  }

  // -1 past the end of a wrapped axis.
  int64_t element(int row, int column) const {
    const int64_t along = isWrapped() ? int64_t{row} * wrap + column : column;
    if (row < 0 || along >= shownColumns()) return -1;
    return slice.index(start(slice.rowAxis) + row, start(slice.columnAxis) + along);
  }

  QModelIndex cellOf(int64_t element) const {
    const Dims position = positionOf(element, slice.tensor.dims());
    const auto offset = [&](int axis) {
      return static_cast<int>(axis == Slice::noAxis ? 0 : position[axis] - start(axis));
    };
    const int along = offset(slice.columnAxis);
    return isWrapped() ? index(along / wrap, along % wrap) : index(offset(slice.rowAxis), along);
  }

  QVariant data(const QModelIndex& cell, int role) const override {
    const int64_t at = element(cell.row(), cell.column());
    if (at < 0) return {};
    const Tensor& tensor = slice.tensor;
    const bool isFloat = isFloating(tensor.type());
    const auto text = [&] { return printable(tensor.text(at).substr(0, longestShownText)); };
    switch (role) {
      case Qt::DisplayRole: return isFloat ? briefNumber(tensor.number(at)) : qs(text());
      case Qt::EditRole: return qs(tensor.text(at));
      case Qt::ToolTipRole: return plainToolTip(qs(dimsText(positionOf(at, tensor.dims())) + " = " + text()));
      case Qt::TextAlignmentRole:
        return QVariant(Qt::AlignVCenter | (tensor.type() == ElementType::String ? Qt::AlignLeft : Qt::AlignRight));
      case Qt::ForegroundRole:
        if (isFloat && !std::isfinite(tensor.number(at))) return currentTheme().failure;
        return tensor.type() != ElementType::String && tensor.number(at) == 0 ? currentTheme().muted
                                                                              : currentTheme().text;
      default: return {};
    }
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (role == Qt::TextAlignmentRole) {
      const bool aboveText = orientation == Qt::Horizontal && slice.tensor.type() == ElementType::String;
      return QVariant(Qt::AlignVCenter | (aboveText ? Qt::AlignLeft : Qt::AlignRight));
    }
    if (role != Qt::DisplayRole) return {};
    if (!isWrapped())
      return QString::number(section + start(orientation == Qt::Vertical ? slice.rowAxis : slice.columnAxis));
    if (orientation == Qt::Horizontal) return rowCount() == 1 ? QString::number(section) : QString("+%1").arg(section);
    const int64_t first = start(slice.columnAxis) + int64_t{section} * wrap;
    return first < keys.count() ? qs(printable(keys.text(first))).left(32) : QString::number(first);
  }

  Qt::ItemFlags flags(const QModelIndex& cell) const override {
    if (element(cell.row(), cell.column()) < 0) return {};
    return Qt::ItemIsEnabled | Qt::ItemIsSelectable | (editable ? Qt::ItemIsEditable : Qt::NoItemFlags);
  }

  bool setData(const QModelIndex& cell, const QVariant& value, int role) override {
    const int64_t at = element(cell.row(), cell.column());
    if (!editable || role != Qt::EditRole || at < 0) return false;
    const QString text = slice.tensor.type() == ElementType::String ? value.toString() : value.toString().trimmed();
    const auto set = setElement(slice.tensor, at, text.toStdString());
    emit dataChanged(cell, cell);
    emit table_->edited(set ? QString() : qs(set.error().message));
    return set.has_value();
  }

 private:
  SliceTable* table_;
};

SliceTable::SliceTable(QWidget* parent) : QTableView(parent), cells_(new Cells(this)) {
  setModel(cells_);
  setAccessibleName(tr("Values"));
  setFont(monospaceFont());
  setShowGrid(false);
  setAlternatingRowColors(true);
  setWordWrap(false);
  setTabKeyNavigation(false);
  setCornerButtonEnabled(false);
  setSelectionMode(ContiguousSelection);
  setMinimumHeight(48);
  for (QHeaderView* header : {horizontalHeader(), verticalHeader()}) {
    header->setHighlightSections(false);
    header->setMinimumSectionSize(18);
    header->setResizeContentsPrecision(0);
    header->setStyleSheet(
        "QHeaderView { font-size: 11px; } QHeaderView::section { padding: 2px 3px 2px 6px; }"
        "QHeaderView::section:vertical { border: 0; padding: 0 6px; }"
        // Qt keeps room for a sort arrow below each row's number.
        "QHeaderView::up-arrow, QHeaderView::down-arrow { height: 0; }");
  }
  verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  verticalHeader()->setDefaultSectionSize(20);
}

void SliceTable::setSlice(Slice slice, Tensor keys) {
  const Slice& old = cells_->slice;
  const bool keepsPlace =
      old.tensor.dims() == slice.tensor.dims() && old.rowAxis == slice.rowAxis && old.columnAxis == slice.columnAxis;
  const QPoint scrolled(horizontalScrollBar()->value(), verticalScrollBar()->value());
  cells_->reset([&] {
    cells_->slice = std::move(slice);
    cells_->keys = std::move(keys);
  });
  horizontalHeader()->setDefaultSectionSize(
      QFontMetrics(monospaceFont()).horizontalAdvance(QString(cellCharacters(cells_->slice.tensor), '0')) + 10);
  wrapToWidth();
  updateGeometries();
  horizontalScrollBar()->setValue(keepsPlace ? scrolled.x() : 0);
  verticalScrollBar()->setValue(keepsPlace ? scrolled.y() : 0);
}

void SliceTable::setEditable(bool editable) {
  cells_->editable = editable;
  setShowGrid(editable);
  setAlternatingRowColors(!editable);
}

int64_t SliceTable::currentElement() const { return cells_->element(currentIndex().row(), currentIndex().column()); }

void SliceTable::selectElement(int64_t index) {
  const QModelIndex cell = cells_->cellOf(index);
  selectionModel()->setCurrentIndex(cell, QItemSelectionModel::ClearAndSelect);
  scrollTo(cell, PositionAtCenter);
}

Result<QString> SliceTable::selectionText() const {
  const QItemSelection selection = selectionModel()->selection();
  QRect area(0, 0, cells_->columnCount(), cells_->rowCount());
  if (!selection.isEmpty()) area = {};
  for (const QItemSelectionRange& range : selection)
    area |= QRect(range.left(), range.top(), range.width(), range.height());
  const int64_t count = int64_t{area.width()} * area.height();
  if (count > mostCopiedCells)
    return fail("{} are too many to copy. Select fewer, or save them", counted(count, "value"));
  std::string text;
  for (int row = area.top(); row <= area.bottom(); ++row) {
    for (int column = area.left(); column <= area.right() && cells_->element(row, column) >= 0; ++column) {
      if (column > area.left()) text += '\t';
      text += csvCell(cells_->slice.tensor, cells_->element(row, column));
    }
    if (count > 1) text += '\n';
  }
  return qs(text);
}

void SliceTable::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  wrapToWidth();
}

void SliceTable::wrapToWidth() {
  constexpr int headerAndScrollBar = 76;
  const bool isOnePerRow =
      cells_->keys.count() > 0 || cells_->editable || cells_->slice.tensor.type() == ElementType::String;
  int wrap = 1;
  for (const int round : {2, 5, 10, 20}) {
    if (!isOnePerRow && round * horizontalHeader()->defaultSectionSize() <= width() - headerAndScrollBar) wrap = round;
  }
  if (cells_->isWrapped() && wrap != cells_->wrap) {
    const int64_t current = currentElement();
    cells_->reset([&] { cells_->wrap = wrap; });
    if (current >= 0) selectElement(current);
  }
  verticalHeader()->setVisible(cells_->slice.tensor.rank() > 0);
  horizontalHeader()->setVisible(!cells_->isWrapped() || cells_->columnCount() > 1);
  horizontalHeader()->setStretchLastSection(cells_->columnCount() == 1 &&
                                            cells_->slice.tensor.type() == ElementType::String);
}

}  // namespace onnxscope

#include "moc_slice_table.cpp"
