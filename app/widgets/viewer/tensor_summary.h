#pragma once

#include <QWidget>

#include <array>

#include "core/tensor/statistics.h"

class QLabel;

namespace onnxscope {

// A tensor's statistics.
class TensorSummary : public QWidget {
  Q_OBJECT

 public:
  explicit TensorSummary(QWidget* parent = nullptr);

  // Without statistics, shows that they are on their way.
  void setStatistics(const Tensor& tensor, const std::optional<Statistics>& statistics);
  // Takes one row where that fits, and otherwise two columns. Leaves out what matters least if there is no room.
  void fit(QSize room);

 private:
  enum Figure { Min, Max, Mean, Deviation, Nans, Infinities, Zeros, Size, FigureCount };

  std::array<QLabel*, FigureCount> names_{};
  std::array<QLabel*, FigureCount> values_{};
};

}  // namespace onnxscope
