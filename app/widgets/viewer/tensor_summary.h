#pragma once

#include <QWidget>

#include <array>

#include "core/tensor/statistics.h"

class QLabel;

namespace onnxscope {

// A tensor's statistics, in two columns.
class TensorSummary : public QWidget {
  Q_OBJECT

 public:
  explicit TensorSummary(QWidget* parent = nullptr);

  // Without statistics, shows that they are on their way.
  void setStatistics(const Tensor& tensor, const std::optional<Statistics>& statistics);
  // Leaves out the rows that matter least, to take no more than that height if it can.
  void fitHeight(int height);

 private:
  enum Figure { Min, Max, Mean, Deviation, Nans, Infinities, Zeros, Size, FigureCount };

  std::array<QLabel*, FigureCount> names_{};
  std::array<QLabel*, FigureCount> values_{};
};

}  // namespace onnxscope
