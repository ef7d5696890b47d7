#pragma once

#include <QWidget>

#include "core/tensor/rounding.h"

namespace onnxscope {

// The values of a tensor, over the range that its narrow type can hold. Counts are on a logarithmic scale, so that a
// single outlier shows.
class RangeHistogram : public QWidget {
 public:
  RangeHistogram();

  void setProfile(std::optional<RoundingProfile> profile);
  QSize sizeHint() const override { return {320, 110}; }
  QSize minimumSizeHint() const override { return {160, 72}; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;

 private:
  QRectF barArea() const;
  double xOf(double value) const;
  double edgeOf(int bin) const;
  void paintRange(QPainter& painter) const;
  void paintBars(QPainter& painter) const;
  void paintAxis(QPainter& painter) const;

  std::optional<RoundingProfile> profile_;
};

}  // namespace onnxscope
