#pragma once

#include <QTableView>

#include "core/tensor/slice.h"

namespace onnxscope {

// A slice as a table. Qt keeps a record of every row and column, so a longer axis is shown a page at a time, from
// the slice's position on it. A slice of one axis is wrapped to the width.
class SliceTable : public QTableView {
  Q_OBJECT

 public:
  static constexpr int64_t pageLength = 100'000;

  explicit SliceTable(QWidget* parent = nullptr);

  // `keys` label the elements of a map's values.
  void setSlice(Slice slice, Tensor keys = {});
  // Typing then writes to the slice's tensor, which nobody else may share.
  void setEditable(bool editable);

  // Both count the elements of the tensor. -1 if no cell is current.
  int64_t currentElement() const;
  void selectElement(int64_t index);
  // The selection, or else the page, as spreadsheets paste it.
  Result<QString> selectionText() const;

 signals:
  // Empty when the value was taken.
  void edited(QString error);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  class Cells;

  void wrapToWidth();

  Cells* cells_;
};

// Short enough for a cell or a label: floats have five digits.
QString briefNumber(double value);

}  // namespace onnxscope
