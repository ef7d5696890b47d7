#pragma once

#include <QScrollArea>

#include "core/tensor/slice.h"

namespace onnxscope {

// Picks a slice, written as numpy would: [0, 3, :, :]. A menu picks the axes that are shown.
class SliceBar : public QScrollArea {
  Q_OBJECT

 public:
  explicit SliceBar(QWidget* parent = nullptr);

  // Keeps the slice where the new tensor has the same shape.
  void setTensor(const Tensor& tensor);
  // `paged` offers the pages of long axes. The last `wholeAxes` are shown whole, whatever the slice says.
  void setMode(bool paged, int wholeAxes);
  const Slice& slice() const { return slice_; }
  // Moves to the slice and the page that hold this element of the tensor.
  void reveal(int64_t index);
  bool offersChoice() const { return offersChoice_; }

 signals:
  void changed();

 private:
  void rebuild();
  QWidget* axesButton();
  QWidget* controlFor(int axis);
  void showAxis(int Slice::* role, int axis);

  Slice slice_;
  bool paged_ = true;
  int wholeAxes_ = 0;
  bool offersChoice_ = false;
};

}  // namespace onnxscope
